"""One rig's clips on another."""

from __future__ import annotations

import threading
from typing import Literal

from ._ffi import Callbacks, Handle, Struct, c_string, enum_value, handle_of, output, text
from ._rig import Clip, ClipLike, Rig
from .raw import lib


class Retargeter(Handle):
    """Retargets clips from `source` to `target`. Without the text of a joint map, it guesses one."""

    def __init__(
        self,
        source: Rig,
        target: Rig,
        *,
        joint_map: str | None = None,
        bone_lengths: Literal["keep", "stretch", "source"] = "keep",
        keep_feet: bool = True,
    ) -> None:
        rigs = handle_of(source, Rig), handle_of(target, Rig)
        self._source = Rig(lib.ls_rig_retain(rigs[0]), lib.ls_rig_release)
        self._lock = threading.Lock()
        with Callbacks() as callbacks:
            options = Struct(
                "ls_retarget_options",
                joint_map=c_string(joint_map, "joint_map"),
                bone_lengths=enum_value("ls_bone_lengths", "LS_BONES_", bone_lengths, "bone_lengths"),
                keep_feet=bool(keep_feet),
                on_warning=callbacks.on_warning(),
            )
            retargeter = output(lib.ls_retargeter_create, *rigs, options.pointer)
            super().__init__(retargeter, lib.ls_retargeter_destroy)

    @property
    def joint_map(self) -> str:
        """The joint map as text, to be edited and given back."""
        retargeter = self.handle
        with self._lock:
            return text(lib.ls_retargeter_joint_map(retargeter))

    @property
    def scale(self) -> float:
        """The ratio of the target's leg length to the source's, which scales all travel."""
        with self._lock:
            return float(lib.ls_retargeter_scale(self.handle))

    def clip(self, clip: ClipLike) -> Clip:
        """Retargets a clip of the source. Give the result to the target's `sample` or `with_clips`."""
        retargeter, source = self.handle, self._source.clip(clip)
        with self._lock:
            return Clip(output(lib.ls_retargeter_clip, retargeter, source.handle), lib.ls_clip_release)

    def close(self) -> None:
        super().close()
        self._source.close()
