#include "box_fit.hpp"

#include "../large_vector.hpp"

namespace vrc {
namespace {

// Eigenvectors of a symmetric matrix, by Jacobi rotations. Any result is a valid frame.
Rotation principal_axes(double m[3][3]) {
  Vec3 axis[3] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
  const double negligible = 1e-5 * (m[0][0] + m[1][1] + m[2][2]);
  for (int step = 0; step < 12; ++step) {
    const int p = step % 3, q = (p + 1) % 3, r = (p + 2) % 3;
    if (!(std::abs(m[p][q]) > negligible)) continue;
    const double theta = (m[q][q] - m[p][p]) / (2 * m[p][q]);
    const double t = std::copysign(1.0, theta) / (std::abs(theta) + std::sqrt(theta * theta + 1));
    const double c = 1 / std::sqrt(t * t + 1), s = t * c;
    const double rp = m[r][p], rq = m[r][q];
    m[p][p] -= t * m[p][q];
    m[q][q] += t * m[p][q];
    m[p][q] = m[q][p] = 0;
    m[r][p] = m[p][r] = c * rp - s * rq;
    m[r][q] = m[q][r] = s * rp + c * rq;
    const Vec3 old = axis[p];
    axis[p] = old * c - axis[q] * s;
    axis[q] = old * s + axis[q] * c;
  }
  return {axis[0], axis[1], axis[2]};
}

float length(Float4 v) { return std::sqrt(v[0] * v[0] + v[1] * v[1] + v[2] * v[2]); }

float twice_area(const BuildTriangle& triangle) {
  const Float4 u = triangle.corner[1] - triangle.corner[0],
               v = triangle.corner[2] - triangle.corner[0];
  return length(
      Float4{u[1] * v[2] - u[2] * v[1], u[2] * v[0] - u[0] * v[2], u[0] * v[1] - u[1] * v[0], 0});
}

// Along the normal and the edge of middle length: half of a rectangle gives the rectangle's axes.
Rotation triangle_axes(const BuildTriangle& triangle) {
  Vec3 edge[3];
  for (int i = 0; i < 3; ++i) edge[i] = to_vec3(triangle.corner[(i + 1) % 3] - triangle.corner[i]);
  std::sort(edge, edge + 3, [](const Vec3& a, const Vec3& b) { return dot(a, a) < dot(b, b); });
  const Vec3 normal = cross(edge[0], edge[1]);
  if (!(norm(normal) > 1e-6 * dot(edge[1], edge[1]))) return {};
  return Rotation::from_axes(edge[1], normal);
}

FloatBox bounds_along(const Rotation& r, const BuildTriangle* begin, const BuildTriangle* end) {
  const Float4 x = to_float4(r.undo({1, 0, 0})), y = to_float4(r.undo({0, 1, 0})),
               z = to_float4(r.undo({0, 0, 1}));
  FloatBox box;
  for (const BuildTriangle* triangle = begin; triangle != end; ++triangle) {
    BuildTriangle turned;
    for (int i = 0; i < 3; ++i) {
      const Float4 p = triangle->corner[i];
      turned.corner[i] = x * p[0] + y * p[1] + z * p[2];
    }
    box.add(turned.box());
  }
  return box;
}

// The tightest of the box along the present axes and those along the candidates.
OrientedBox tightest_box(std::initializer_list<Rotation> candidates, const BuildTriangle* begin,
                         const BuildTriangle* end) {
  Rotation best;
  FloatBox bounds;
  for (const BuildTriangle* triangle = begin; triangle != end; ++triangle)
    bounds.add(triangle->box());
  for (const Rotation& axes : candidates) {
    const FloatBox candidate = bounds_along(axes, begin, end);
    if (candidate.area() < 0.999f * bounds.area()) {
      best = axes;
      bounds = candidate;
    }
  }
  const Box box{to_vec3(bounds.low), to_vec3(bounds.high)};
  return {{best, best * box.center()}, box.half()};
}

}  // namespace

void fill_triangles(const std::vector<Vec3>& vertices, const std::vector<Face>& faces,
                    std::vector<BuildTriangle>& triangles) {
  triangles.clear();
  reserve_large(triangles, faces.size());
  for (uint32_t f = 0; f < faces.size(); ++f) {
    BuildTriangle& triangle = triangles.emplace_back();
    for (int i = 0; i < 3; ++i) triangle.corner[i] = to_float4(vertices[faces[f][i]]);
    triangle.face = f;
  }
}

std::vector<BuildTriangle> sample_of(const BuildTriangle* begin, const BuildTriangle* end) {
  // Steps of the golden ratio fall in with no pattern in the order of the faces.
  constexpr uint32_t kGoldenStep = 0x9E3779B9, kSampleSize = 2048;
  std::vector<BuildTriangle> sample(kSampleSize);
  for (uint32_t i = 0; i < kSampleSize; ++i)
    sample[i] = begin[uint64_t(i * kGoldenStep) * uint64_t(end - begin) >> 32];
  return sample;
}

OrientedBox fit_box(const BuildTriangle* begin, const BuildTriangle* end) {
  if (end - begin > kMostUnsampled) {
    const std::vector<BuildTriangle> sample = sample_of(begin, end);
    const OrientedBox around_sample = fit_box(sample.data(), sample.data() + sample.size());
    return tightest_box({around_sample.pose.rotation}, begin, end);
  }
  // The area-weighted covariance of the surface (Gottschalk, Lin and Manocha, "OBBTree", 1996).
  const Float4 anchor = begin->corner[0];
  Float4 first{}, second[3] = {};
  float total = 1e-30f, largest_area = -1;
  const BuildTriangle* largest_triangle = begin;
  for (const BuildTriangle* triangle = begin; triangle != end; ++triangle) {
    const float area = twice_area(*triangle);
    if (area > largest_area) {
      largest_area = area;
      largest_triangle = triangle;
    }
    const Float4 a = triangle->corner[0] - anchor, b = triangle->corner[1] - anchor,
                 c = triangle->corner[2] - anchor;
    const Float4 s = a + b + c;
    total += area;
    first += s * area;
    for (int i = 0; i < 3; ++i) second[i] += (s * s[i] + a * a[i] + b * b[i] + c * c[i]) * area;
  }
  const Float4 mean = first / (3 * total);
  double covariance[3][3];
  for (int i = 0; i < 3; ++i)
    for (int j = i; j < 3; ++j)
      covariance[i][j] = covariance[j][i] = second[i][j] / (12 * total) - mean[i] * mean[j];

  return tightest_box({principal_axes(covariance), triangle_axes(*largest_triangle)}, begin, end);
}

}  // namespace vrc
