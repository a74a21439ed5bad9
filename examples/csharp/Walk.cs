// Lissom from C#, through P/Invoke: mcs Walk.cs && mono Walk.exe mannequin.usda
// In Unity, put the library in Assets/Plugins, and use Matrix4x4, which has the layout of Mat4.

using System;
using System.Runtime.InteropServices;

// Column by column.
[StructLayout(LayoutKind.Sequential)]
public struct Mat4 {
    public float m00, m10, m20, m30, m01, m11, m21, m31, m02, m12, m22, m32, m03, m13, m23, m33;
}

[StructLayout(LayoutKind.Sequential)]
public struct PlayheadOptions {
    public uint structSize, mode;
    public double rate, startTime;
}

static class Lissom {
    // On iOS, where the library is linked statically, this is "__Internal".
    const string Library = "lissom";
    const CallingConvention C = CallingConvention.Cdecl;
    const UnmanagedType Utf8 = UnmanagedType.LPUTF8Str;

    // It returns IntPtr, since the marshaller would free a string.
    [DllImport(Library, CallingConvention = C)]
    static extern IntPtr ls_last_error_message();
    [DllImport(Library, CallingConvention = C)]
    public static extern int ls_rig_load([MarshalAs(Utf8)] string path, IntPtr options, out IntPtr rig);
    [DllImport(Library, CallingConvention = C)]
    public static extern uint ls_rig_joint_count(IntPtr rig);
    [DllImport(Library, CallingConvention = C)]
    public static extern int ls_rig_find_joint(IntPtr rig, [MarshalAs(Utf8)] string name, out uint joint);
    [DllImport(Library, CallingConvention = C)]
    public static extern int ls_rig_find_clip(IntPtr rig, [MarshalAs(Utf8)] string name, out IntPtr clip);
    [DllImport(Library, CallingConvention = C)]
    public static extern void ls_rig_release(IntPtr rig);
    [DllImport(Library, CallingConvention = C)]
    public static extern void ls_playhead_options_init(out PlayheadOptions options, UIntPtr size);
    [DllImport(Library, CallingConvention = C)]
    public static extern int ls_playhead_create(IntPtr rig, IntPtr clip, ref PlayheadOptions options,
                                                out IntPtr playhead);
    [DllImport(Library, CallingConvention = C)]
    public static extern int ls_playhead_advance(IntPtr playhead, double seconds);
    [DllImport(Library, CallingConvention = C)]
    public static extern void ls_playhead_destroy(IntPtr playhead);
    [DllImport(Library, CallingConvention = C)]
    public static extern int ls_pose_create(IntPtr rig, IntPtr options, out IntPtr pose);
    [DllImport(Library, CallingConvention = C)]
    public static extern int ls_pose_set_sample(IntPtr pose, IntPtr playhead);
    // The array is pinned, not copied, so a frame makes no garbage.
    [DllImport(Library, CallingConvention = C)]
    public static extern int ls_pose_model_transforms(IntPtr pose, [Out] Mat4[] matrices, UIntPtr capacity);
    [DllImport(Library, CallingConvention = C)]
    public static extern void ls_pose_destroy(IntPtr pose);

    public static void Check(int status) {
        if (status != 0) {
            throw new InvalidOperationException(Marshal.PtrToStringUTF8(ls_last_error_message()));
        }
    }
}

static class Walk {
    static void Main(string[] arguments) {
        IntPtr rig = IntPtr.Zero, playhead = IntPtr.Zero, pose = IntPtr.Zero;
        try {
            // In a MonoBehaviour, this is Awake,
            Lissom.Check(Lissom.ls_rig_load(arguments[0], IntPtr.Zero, out rig));
            Lissom.Check(Lissom.ls_rig_find_joint(rig, "toe_l", out uint toe));
            Lissom.Check(Lissom.ls_rig_find_clip(rig, "walk", out IntPtr clip));
            Lissom.ls_playhead_options_init(out var options, (UIntPtr)Marshal.SizeOf<PlayheadOptions>());
            options.rate = 4;
            Lissom.Check(Lissom.ls_playhead_create(rig, clip, ref options, out playhead));
            Lissom.Check(Lissom.ls_pose_create(rig, IntPtr.Zero, out pose));
            var matrices = new Mat4[Lissom.ls_rig_joint_count(rig)];
            Console.WriteLine($"{matrices.Length} joints");

            // this is Update,
            for (int frame = 0; frame < 32; frame += 4) {
                Lissom.Check(Lissom.ls_pose_set_sample(pose, playhead));
                Lissom.Check(Lissom.ls_pose_model_transforms(pose, matrices, (UIntPtr)matrices.Length));
                Console.WriteLine(FormattableString.Invariant($"frame {frame}: toe_l is {matrices[toe].m13:F3} m up"));
                Lissom.Check(Lissom.ls_playhead_advance(playhead, 1 / 30.0));
            }

            try {
                Lissom.Check(Lissom.ls_rig_find_clip(rig, "fly", out clip));
            } catch (InvalidOperationException error) {
                Console.WriteLine($"A failure reads: {error.Message}");
            }
        } finally {
            // and this is OnDestroy.
            Lissom.ls_pose_destroy(pose);
            Lissom.ls_playhead_destroy(playhead);
            Lissom.ls_rig_release(rig);
        }
    }
}
