"""Declares the settings as ROS parameters, and passes on the changes that are accepted."""

from array import array
from collections.abc import Callable, Collection
from itertools import pairwise
from pathlib import Path
from typing import Any

from rcl_interfaces.msg import FloatingPointRange, ParameterDescriptor, SetParametersResult
from rclpy.node import Node
from rclpy.parameter import Parameter

from ..errors import VertexRayError
from ..settings import parameters as settings
from ..settings import params_file
from ..settings.bodies import KEYS
from ..settings.guard import GUARD_KEYS, default_of
from ..settings.parameters import PARAMETERS, Settings
from ..settings.robots import ROBOT_KEYS
from ..settings.sensors import SENSOR_KEYS
from . import topics

_CHANGEABLE = {*PARAMETERS, "use_sim_time"}
_KEYS_BY_GROUP = {"sensors": SENSOR_KEYS, "guard": GUARD_KEYS, "robots": ROBOT_KEYS}


def _plain(value: Any) -> Any:
    return list(value) if isinstance(value, array) else value


def check_files(node: Node, arguments: list[str]) -> None:
    """Refuse the parameter files on a command line if they are not meant for this node.

    rcl passes over a section for another node's name in silence, obstacles and all.
    """
    paths = [Path(path) for flag, path in pairwise(arguments) if flag == "--params-file"]
    params_file.check_meant_for(paths, node.get_fully_qualified_name())


class Parameters:
    """Raises VertexRayError if a parameter given at start-up is unknown or bad."""

    def __init__(self, node: Node) -> None:
        self._node = node
        # The only way to see the undeclared ones, which is where misspelt names end up.
        overrides = node._parameter_overrides
        self._given = {name: _plain(parameter.value) for name, parameter in overrides.items()}
        self.initial = settings.parse(self._given)
        for name, spec in PARAMETERS.items():
            descriptor = _descriptor(spec.metadata["meaning"], spec.metadata["live"])
            if span := spec.metadata["span"]:
                low, high = map(float, span)
                descriptor.floating_point_range = [
                    FloatingPointRange(from_value=low, to_value=high)
                ]
            value = getattr(self.initial, name)
            value = (list(value) or [""]) if isinstance(value, tuple) else value
            node.declare_parameter(name, value, descriptor, ignore_override=True)
        for name in self._given:
            if name.startswith("qos_overrides."):
                node.declare_parameter(name, None, _descriptor("A QoS policy.", False))
            elif name not in PARAMETERS and not settings.is_ros_own(name):
                keys = _KEYS_BY_GROUP.get(name.partition(".")[0], KEYS)
                meaning = keys[name.rpartition(".")[2]]
                node.declare_parameter(name, None, _descriptor(meaning, False))
        for key, meaning in GUARD_KEYS.items() if self.initial.guards else ():
            if f"guard.{key}" not in self._given:  # so that an attempt to set it is told why not
                node.declare_parameter(f"guard.{key}", default_of(key), _descriptor(meaning, False))

    def warn_of_unused_overrides(self, warn: Callable[[str], None]) -> None:
        """Name the QoS overrides for topics that the node lacks. A shared file may have some."""
        node = self._node
        own = {end.topic_name for end in (*node.publishers, *node.subscriptions)}
        inputs = topics.inputs(self.initial)
        own |= {node.resolve_topic_name(name, only_expand=True) for name in inputs}
        for name in self._given:
            group, _, rest = name.partition(".")
            topic = rest.partition(".")[0]
            if group == "qos_overrides" and topic not in own and "/bodies/" not in topic:
                warn(f"{name} has no effect, since this node has no topic {topic}")

    def on_change(self, apply: Callable[[Settings, Collection[str]], None]) -> None:
        """`apply` gets the new settings and the names that were set.

        It may refuse by raising VertexRayError; the old values then stay.
        """

        def change(parameters: list[Parameter]) -> SetParametersResult:
            changed = {p.name: _plain(p.value) for p in parameters if p.name in _CHANGEABLE}
            try:
                for name, value in changed.items():
                    if value is None and getattr(Settings, name) is not None:
                        raise VertexRayError(f"{name} cannot be unset; give it a value")
                if changed:
                    apply(settings.parse(self._given | changed), changed)
            except VertexRayError as error:
                return SetParametersResult(successful=False, reason=str(error))
            self._given |= changed
            return SetParametersResult(successful=True)

        self._node.add_on_set_parameters_callback(change)


def _descriptor(meaning: str, live: bool) -> ParameterDescriptor:
    """Dynamically typed, so that 30 is taken for 30.0; `settings.parse` checks the types."""
    return ParameterDescriptor(description=meaning, read_only=not live, dynamic_typing=True)
