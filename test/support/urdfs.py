"""The text of small robots."""


def link(name, *shapes):
    """Each shape is geometry XML, or that and an xyz."""
    parts = [(shape, "0 0 0") if isinstance(shape, str) else shape for shape in shapes]
    collisions = (
        f'<collision><origin xyz="{xyz}"/><geometry>{g}</geometry></collision>' for g, xyz in parts
    )
    return f'<link name="{name}">{"".join(collisions)}</link>'


def joint(parent, child, kind="revolute", xyz="0 0 0", axis="0 0 1", extra=""):
    return (
        f'<joint name="to_{child}" type="{kind}"><parent link="{parent}"/><child link="{child}"/>'
        f'<origin xyz="{xyz}"/><axis xyz="{axis}"/>'
        f'<limit lower="-3" upper="3" effort="1" velocity="1"/>{extra}</joint>'
    )


def urdf(*parts):
    return '<robot name="test">\n' + "\n".join(parts) + "\n</robot>"


def cube(side):
    return f'<box size="{side} {side} {side}"/>'


def as_visuals(text):
    """With a visual in the place of each collision."""
    return text.replace("collision>", "visual>")


def as_xacro(text):
    return text.replace("<robot", '<robot xmlns:xacro="http://www.ros.org/wiki/xacro"')


# A 2 cm cube that slides along x.
SLIDER = urdf(
    link("rail"), link("cube", cube(0.02)), joint("rail", "cube", "prismatic", axis="1 0 0")
)
# A 2 cm cube that slides along x, on a carriage that slides along y.
GANTRY = urdf(
    link("rail"),
    link("carriage"),
    link("cube", cube(0.02)),
    joint("rail", "carriage", "prismatic", axis="0 1 0"),
    joint("carriage", "cube", "prismatic", axis="1 0 0"),
)
