// Loads files on a small stack while the garbage collector runs, by path and through a read callback.

using System;
using System.IO;
using System.Runtime.InteropServices;
using System.Threading;

static class Collecting
{
    const int Loads = 10, StackBytes = 256 * 1024, FileNotFound = 100;

    [UnmanagedFunctionPointer(CallingConvention.Cdecl)]
    delegate int Read(IntPtr user, IntPtr name, IntPtr sink);

    // The start of ls_load_options.
    [StructLayout(LayoutKind.Sequential)]
    struct LoadOptions
    {
        public uint structSize, strictParents, strictGeometryBind, keepExactKeys;
        public IntPtr skeletonPath, clipFiles, clipFileCount, onWarning, warningUser, read, readUser;
    }

    [DllImport("lissom")]
    static extern int ls_rig_load(string path, ref LoadOptions options, out IntPtr rig);
    [DllImport("lissom")]
    static extern int ls_file_sink_write(IntPtr sink, byte[] bytes, UIntPtr size);
    [DllImport("lissom")]
    static extern void ls_rig_release(IntPtr rig);

    static Thread loader;
    static int reads, failures;
    static object garbage;
    static readonly Read reader = ReadFile;

    static int ReadFile(IntPtr user, IntPtr name, IntPtr sink)
    {
        ++reads;
        failures += Thread.CurrentThread == loader ? 0 : 1;
        GC.Collect();
        string path = Marshal.PtrToStringAnsi(name);
        if (!File.Exists(path))
        {
            return FileNotFound;
        }
        byte[] bytes = File.ReadAllBytes(path);
        return ls_file_sink_write(sink, bytes, (UIntPtr)bytes.Length);
    }

    static void Load(string[] files)
    {
        var options = new LoadOptions { structSize = (uint)Marshal.SizeOf(typeof(LoadOptions)) };
        foreach (string file in files)
        {
            for (int load = 0; load < Loads; ++load)
            {
                options.read = load % 2 == 0 ? IntPtr.Zero : Marshal.GetFunctionPointerForDelegate(reader);
                IntPtr rig;
                failures += ls_rig_load(file, ref options, out rig) == 0 ? 0 : 1;
                ls_rig_release(rig);
            }
        }
    }

    static int Main(string[] files)
    {
        loader = new Thread(() => Load(files), StackBytes);
        loader.Start();
        while (loader.IsAlive)
        {
            garbage = new byte[1000];
        }
        Console.WriteLine("{0} reads, {1} failures", reads, failures);
        return garbage != null && failures == 0 && reads >= files.Length * Loads / 2 ? 0 : 1;
    }
}
