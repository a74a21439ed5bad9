"""Lissom, a skeletal animation runtime. `lissom.raw` has the whole C ABI."""

from ._animator import Animator, Event
from ._constraints import Constraints, FootReport, Goal, GoalReport, Ground
from ._cook import CookedClip, CookResult, cook, export
from ._errors import Error, InvalidArgumentError, LissomWarning, MissingFileError, NotFoundError
from ._ffi import text as _text
from ._mesh import Mesh, Vertices
from ._options import CookSources, LoadOptions
from ._retarget import Retargeter
from ._rig import Clip, Rig, Transforms
from .raw import lib as _lib

__version__ = _text(_lib.ls_version_string())

__all__ = [
    "Animator",
    "Clip",
    "Constraints",
    "CookResult",
    "CookSources",
    "CookedClip",
    "Error",
    "Event",
    "FootReport",
    "Goal",
    "GoalReport",
    "Ground",
    "InvalidArgumentError",
    "LissomWarning",
    "LoadOptions",
    "Mesh",
    "MissingFileError",
    "NotFoundError",
    "Retargeter",
    "Rig",
    "Transforms",
    "Vertices",
    "cook",
    "export",
]
