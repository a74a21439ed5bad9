// The calls of packages/reference.c, which must give its bits. scripts/packages also builds this file alone.

using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Runtime.InteropServices;
using Lissom;

internal static class MainJob
{
    public static void Run(string assets, string reference)
    {
        void Compare(string name, IEnumerable<byte> content)
        {
            if (!content.SequenceEqual(File.ReadAllBytes(Path.Combine(reference, name))))
            {
                throw new InvalidDataException($"{name} differs from C's");
            }
        }

        string mannequin = Path.Combine(assets, "mannequin.usda");
        using Rig rig = Rig.Load(mannequin), hero = Rig.Load(Path.Combine(assets, "hero.usda"));
        using Clip walk = rig.FindClip("walk");
        using Pose pose = Pose.Create(rig), heroPose = Pose.Create(hero);
        Compare("sample.bin", Sample(rig, walk, pose));
        Compare("skin.bin", SkinVertices(rig, pose));

        using Retargeter retargeter = Retargeter.Create(rig, hero);
        using Clip retargeted = retargeter.Clip(walk);
        Compare("retarget.bin", Sample(hero, retargeted, heroPose));

        using var walker = new Walker(rig, assets);
        Compare("animator.bin", Enumerable.Range(0, 90).SelectMany(frame => Bytes(walker.Update(frame))));

        using CookResult cooked = Library.Cook(mannequin, null);
        Compare("cooked.lsr", cooked.ToArray());
        Library.Export(mannequin, "exported.glb");
        Compare("exported.glb", File.ReadAllBytes("exported.glb"));
    }

    public static byte[] Bytes<T>(T[] items) where T : unmanaged => MemoryMarshal.AsBytes(items.AsSpan()).ToArray();

    private static List<byte> Sample(Rig rig, Clip clip, Pose pose)
    {
        using Playhead playhead = Playhead.Create(rig, clip);
        playhead.SetMode(PlayMode.Once);
        var matrices = new Mat4[rig.JointCount()];
        var bytes = new List<byte>();
        for (int index = 0; index < 5; ++index)
        {
            playhead.Seek(index * 0.3);
            pose.SetSample(playhead);
            pose.ModelTransforms(matrices);
            bytes.AddRange(Bytes(matrices));
        }
        return bytes;
    }

    private static byte[] SkinVertices(Rig rig, Pose pose)
    {
        using Mesh mesh = rig.Mesh(0);
        using Skin skin = Skin.Create(rig);
        int count = (int)mesh.GetInfo().VertexCount;
        var vertices = new Vec3[2 * count];
        skin.Update(pose, default);
        skin.Vertices(0, SkinFrame.Current, vertices.AsSpan(0, count), vertices.AsSpan(count));
        return Bytes(vertices);
    }
}

// It walks up a slope with its left hand held out, and waves.
internal sealed class Walker : IDisposable
{
    private readonly uint wave;
    private readonly Mat4[] palette;

    public Walker(Rig rig, string assets)
    {
        using Graph graph = Graph.Load(rig, Path.Combine(assets, "mannequin.graph"));
        using Setup setup = Setup.Load(rig, null, Path.Combine(assets, "mannequin.setup"));
        Animator = Animator.Create(graph);
        Pose = Pose.Create(rig);
        Constraints = Constraints.Create(rig);
        Constraints.SetSetup(setup);
        Animator.SetFloat(graph.FindParameter("speed"), 1.3f);
        wave = graph.FindParameter("wave");
        palette = new Mat4[rig.JointCount()];

        GoalDesc reach = GoalDesc.Default;
        reach.Chain.End = rig.FindJoint("hand_l");
        reach.Frame = FrameKind.Character;
        reach.Position = new Vec3(0.25f, 1.2f, 0.3f);
        Goal = Constraints.AddGoal(reach);
    }

    public Animator Animator { get; }

    public Pose Pose { get; }

    public Constraints Constraints { get; }

    public ulong Goal { get; }

    public Mat4[] Update(int frame)
    {
        Mat4 world = Mat4.Identity;
        world.M[14] = frame / 48f;
        world.M[13] = world.M[14] / 8;
        if (frame == 30)
        {
            Animator.Fire(wave);
        }
        Animator.Tick(1 / 60.0);
        Constraints.SetWorld(world);
        Animator.Evaluate(Pose);
        for (uint leg = 0; leg < 2; ++leg)
        {
            Constraints.FootProbeAhead(Pose, leg, out Vec3 heel, out Vec3 ball, out Vec3 ahead);
            GroundHit hit = GroundHit.Default;
            hit.Position = OnGround(heel.Z > ball.Z ? heel : ball);
            hit.Normal = new Vec3(0, 1, -0.125f);
            hit.Ahead = OnGround(ahead);
            hit.HasAhead = true;
            Constraints.SetGround(leg, hit);
        }
        Animator.Solve(Pose, Constraints);
        Pose.SkinningMatrices(palette);
        return palette;
    }

    public void Dispose()
    {
        Animator.Dispose();
        Pose.Dispose();
        Constraints.Dispose();
    }

    private static Vec3 OnGround(Vec3 point) => new(point.X, point.Z / 8, point.Z);
}
