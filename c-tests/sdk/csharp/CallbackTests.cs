using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Runtime.InteropServices;
using System.Threading.Tasks;
using Lissom;
using static Program;

internal static class CallbackTests
{
    public static void ReadAndWarn()
    {
        var warnings = new List<(WarningCode, string)>();
        using var callbacks = new Callbacks
        {
            OnWarning = (code, subject, _) => warnings.Add((code, subject)),
            Read = (name, sink) =>
            {
                GC.Collect();
                if (name != "arm.glb")
                {
                    return Status.ErrorFileNotFound;
                }
                sink.Write(File.ReadAllBytes(Fixture(name)));
                return Status.Ok;
            },
        };
        using var arena = new Arena();
        LoadOptions options = LoadOptions.Default;
        options.SetCallbacks(callbacks);
        options.ClipFiles = arena.Copy(arena.Text("無い.fbx"));
        options.ClipFileCount = 1;
        using Rig rig = Rig.Load("arm.glb", options);
        Check(warnings.Contains((WarningCode.ClipFileUnreadable, "無い.fbx")), "the missing file is reported");

        // One load fails through its exception, and one succeeds in spite of it.
        nuint before = Library.MemoryGetInfo().LiveBlocks;
        callbacks.OnWarning = (_, _, _) => throw new FormatException();
        Throws<FormatException>(() => Rig.Load("arm.glb", options));
        Check(Library.MemoryGetInfo().LiveBlocks <= before, "that rig is freed");
        callbacks.Read = (_, _) => throw new IOException();
        Throws<IOException>(() => Rig.Load("arm.glb", options));
        Check(rig.FindJoint(rig.JointPath(1)) == 1, "later calls work");
    }

    public static void ProgressCancelsACook()
    {
        using var callbacks = new Callbacks { OnProgress = (stage, _, _, _) => stage != CookStage.Compress };
        CookOptions options = CookOptions.Default;
        options.SetCallbacks(callbacks);
        Fails(Status.ErrorCancelled, () => Library.Cook(Fixture("arm.glb"), null, options));
    }

    public static void AModifierBorrowsThePose()
    {
        using Rig rig = Mannequin();
        using var walker = new Walker(rig, Assets);
        Pose? kept = null;
        var callbacks = new Callbacks
        {
            Modify = (pose, _) =>
            {
                Transform root = pose.LocalTransform(0);
                root.Translation.X = 3;
                pose.SetLocalTransform(0, root);
                kept = pose;
            },
        };
        Install(walker, callbacks);
        walker.Update(0);
        Check(walker.Pose.ModelTransform(0).M[12] == 3, "the modifier has moved the root");
        Fails(Status.ErrorNullArgument, kept!.SetRest);

        callbacks.Dispose();
        walker.Update(1);
        Check(walker.Pose.ModelTransform(0).M[12] == 0, "a disposed callback is not called");

        using var disposing = new Callbacks { Modify = (_, _) => walker.Dispose() };
        Install(walker, disposing);
        Throws<ObjectDisposedException>(() => walker.Update(2));
    }

    public static void ABatchRunsOnTheHostsThreads()
    {
        using Rig rig = Mannequin();
        using var crowd = new Crowd(rig);
        int ranges = 0;
        using var callbacks = new Callbacks
        {
            ParallelFor = (batch, count) => Parallel.For(0, ranges = (int)count, range => batch.RunRange((uint)range)),
        };
        crowd.Run(callbacks);
        Check(ranges > 1, "the frame is split");

        using Clip walk = rig.FindClip("walk");
        using Playhead playhead = Playhead.Create(rig, walk);
        using Pose pose = Pose.Create(rig);
        var palette = new Mat4[22];
        playhead.Advance(1 / 60.0);
        pose.SetSample(playhead);
        pose.SkinningMatrices(palette);
        byte[] batched = MainJob.Bytes(crowd.LastPalette.ToArray());
        Check(batched.SequenceEqual(MainJob.Bytes(palette)), "a batch gives one character's bits");
    }

    public static void FramesMakeNoGarbage()
    {
        using Rig rig = Mannequin();
        using var walker = new Walker(rig, Assets);
        using var crowd = new Crowd(rig);
        using Curves curves = walker.Animator.Curves();
        int modified = 0, arbitrated = 0, batches = 0, footsteps = 0;
        using var callbacks = new Callbacks
        {
            Modify = (pose, _) => modified += (int)pose.LocalTransform(0).Scale.X,
            Arbitrate = (_, _, _, claims, shares) =>
            {
                Claim first = MemoryMarshal.GetReference(claims).AsSpan(1)[0];
                arbitrated += claims.Length == shares.Length && first.Weight > 0 ? 1 : 0;
                return false;
            },
            ParallelFor = (batch, _) => { batch.RunRange(0); ++batches; },
        };
        Install(walker, callbacks);
        Arbiter arbiter = Arbiter.Default;
        arbiter.SetCallbacks(callbacks);
        walker.Constraints.SetArbiter(arbiter);
        var events = new Event[32];
        byte[] state = new byte[1 << 16], footstep = System.Text.Encoding.UTF8.GetBytes("footstep");
        string label = new('é', 300);

        void Frame(int frame)
        {
            walker.Constraints.SetGoalTarget(walker.Goal, new Vec3(0.25f, 1.2f, frame * 0.001f));
            walker.Constraints.SuppressLabel("feet", 1);
            walker.Constraints.LabelShare(label);
            walker.Update(frame);
            walker.Animator.Events(events);
            footsteps += walker.Animator.EventCount() > 0 && events[0].Name.Bytes.SequenceEqual(footstep) ? 1 : 0;
            walker.Animator.SaveState(walker.Constraints, state);
            walker.Animator.RootMotion();
            walker.Constraints.FootReport(0);
            curves.Values(stackalloc float[4]);
            crowd.Run(callbacks);
        }

        long BytesOf(Action<int> action, int first)
        {
            long start = GC.GetAllocatedBytesForCurrentThread();
            for (int frame = first; frame < first + 100; ++frame)
            {
                action(frame);
            }
            return GC.GetAllocatedBytesForCurrentThread() - start;
        }

        BytesOf(Frame, 0);
        long bytes = BytesOf(Frame, 100);
        Check(bytes == 0, $"100 frames allocate nothing: they took {bytes} bytes");
        Check(modified == 200 && batches == 200 && arbitrated >= 200 && footsteps > 3, "the callbacks and events ran");
        Check(BytesOf(_ => rig.JointName(0), 0) > 0, "the runtime counts allocations");
    }

    private static void Install(Walker walker, Callbacks callbacks)
    {
        Modifier modifier = Modifier.Default;
        modifier.Stage = Stage.AfterGoals;
        modifier.SetCallbacks(callbacks);
        walker.Constraints.SetModifiers(new[] { modifier });
    }

    private sealed class Crowd : IDisposable
    {
        private const int Count = 64, Joints = 22;
        private readonly Arena arena = new();
        private readonly Character[] characters = new Character[Count];
        private readonly Batch batch;
        private readonly Pointer<Mat4> palettes;

        public Crowd(Rig rig)
        {
            BatchOptions options = BatchOptions.Default;
            options.RangeCapacity = 4;
            batch = Batch.Create(options);
            palettes = arena.Allocate<Mat4>(Count * Joints);
            using Clip walk = rig.FindClip("walk");
            foreach (ref Character character in characters.AsSpan())
            {
                using Playhead playhead = Playhead.Create(rig, walk);
                character = Character.Default;
                character.Rig = arena.Hold(rig);
                character.From = arena.Hold(playhead);
            }
        }

        public Span<Mat4> LastPalette => palettes.AsSpan(Count * Joints)[^Joints..];

        public void Run(Callbacks callbacks)
        {
            BatchFrame frame = BatchFrame.Default;
            frame.DeltaSeconds = 1 / 60.0;
            frame.Palettes = palettes.Address;
            frame.PaletteStrideBytes = Joints * 64;
            frame.PaletteCapacityBytes = Count * Joints * 64;
            frame.SetCallbacks(callbacks);
            batch.Run(characters, frame);
        }

        public void Dispose()
        {
            batch.Dispose();
            arena.Dispose();
        }
    }
}
