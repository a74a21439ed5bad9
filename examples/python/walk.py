"""Lissom from Python, through ctypes: python3 walk.py path/to/liblissom.so mannequin.usda"""

import ctypes
import sys
from ctypes import POINTER, byref, c_char_p, c_double, c_float, c_int32, c_size_t, c_uint32, c_void_p
from typing import Any

Mat4 = c_float * 16
Handle = c_void_p
lissom = ctypes.CDLL(sys.argv[1])


def check(status: Any, *_: object) -> Any:
    if status != 0:
        raise RuntimeError(lissom.ls_last_error_message().decode())
    return status


def declare(name: str, result: Any, *parameters: Any) -> None:
    function = getattr(lissom, name)
    function.restype, function.argtypes = result, parameters
    if result is c_int32:  # An ls_status.
        function.errcheck = check


declare("ls_last_error_message", c_char_p)
declare("ls_rig_load", c_int32, c_char_p, c_void_p, POINTER(Handle))
declare("ls_rig_joint_count", c_uint32, Handle)
declare("ls_rig_find_joint", c_int32, Handle, c_char_p, POINTER(c_uint32))
declare("ls_rig_find_clip", c_int32, Handle, c_char_p, POINTER(Handle))
declare("ls_rig_release", None, Handle)
declare("ls_playhead_create", c_int32, Handle, Handle, c_void_p, POINTER(Handle))
declare("ls_playhead_advance", c_int32, Handle, c_double)
declare("ls_playhead_destroy", None, Handle)
declare("ls_pose_create", c_int32, Handle, c_void_p, POINTER(Handle))
declare("ls_pose_set_sample", c_int32, Handle, Handle)
declare("ls_pose_model_transforms", c_int32, Handle, POINTER(Mat4), c_size_t)
declare("ls_pose_destroy", None, Handle)

rig, clip, playhead, pose, toe = Handle(), Handle(), Handle(), Handle(), c_uint32()
try:
    lissom.ls_rig_load(sys.argv[2].encode(), None, byref(rig))
    lissom.ls_rig_find_joint(rig, b"toe_l", byref(toe))
    lissom.ls_rig_find_clip(rig, b"walk", byref(clip))
    lissom.ls_playhead_create(rig, clip, None, byref(playhead))
    lissom.ls_pose_create(rig, None, byref(pose))
    matrices = (Mat4 * lissom.ls_rig_joint_count(rig))()
    print(len(matrices), "joints")

    for frame in range(0, 32, 4):
        lissom.ls_pose_set_sample(pose, playhead)
        lissom.ls_pose_model_transforms(pose, matrices, len(matrices))
        print(f"frame {frame}: toe_l is {matrices[toe.value][13]:.3f} m up")
        lissom.ls_playhead_advance(playhead, 4 / 30)

    try:
        lissom.ls_rig_find_clip(rig, b"fly", byref(clip))
    except RuntimeError as error:
        print("A failure reads:", error)
finally:
    lissom.ls_pose_destroy(pose)
    lissom.ls_playhead_destroy(playhead)
    lissom.ls_rig_release(rig)
