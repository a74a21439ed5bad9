using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Reflection;
using System.Runtime.InteropServices;
using System.Text.RegularExpressions;
using Lissom;
using static Program;

internal static class AbiTests
{
    public static void EveryExportIsBound()
    {
        var bound = typeof(Native).GetMethods(BindingFlags.Public | BindingFlags.Static).Select(method => method.Name);
        string[] exports = File.ReadAllLines(Path.Combine(Source, "abi", "exports.txt"));
        Check(bound.ToHashSet().SetEquals(exports), "Native has exactly the exports");
        Marshal.PrelinkAll(typeof(Native));
    }

    // It takes the structs and fields from the ABI's baseline. run.sh compiles the result against lissom.h.
    public static void WriteLayoutsAsCAssertions()
    {
        var lines = new List<string> { "#include <lissom.h>" };
        string baseline = File.ReadAllText(Path.Combine(Source, "abi", "baseline.txt"));
        const string Field = @"(?m)^field (\w+) \d+ (?!is the end).*?(\w+)(\[\d+\])?$";
        foreach (GroupCollection groups in Regex.Matches(baseline, Field).Select(match => match.Groups))
        {
            string cStruct = groups[1].Value, cField = groups[2].Value;
            Type type = typeof(Native).Assembly.GetType("Lissom." + Pascal(cStruct[3..]), throwOnError: true);
            FieldInfo field = type.GetField(Pascal(cField));
            string place = $"offsetof({cStruct}, {cField}) == {Marshal.OffsetOf(type, field.Name)}";
            string size = $"sizeof((({cStruct} *)0)->{cField}) == {SizeOf(field.FieldType)}";
            string whole = $"sizeof({cStruct}) == {SizeOf(type)}";
            lines.Add($"_Static_assert({place} && {size} && {whole}, \"{type.Name}.{field.Name}\");");
        }
        Check(lines.Count > 700, "the baseline lists the fields");
        File.WriteAllLines("layouts.c", lines);
    }

    public static void CallbacksSuitAheadOfTimeCompilers()
    {
        var delegates = typeof(Callbacks).GetFields(BindingFlags.NonPublic | BindingFlags.Static)
            .Select(field => field.GetValue(null)).OfType<Delegate>().ToList();
        Check(delegates.Count == typeof(Callbacks).GetProperties().Length, "each property has a native delegate");
        foreach (Delegate native in delegates)
        {
            CustomAttributeData attribute = native.Method.CustomAttributes
                .Single(it => it.AttributeType.Name == "MonoPInvokeCallbackAttribute");
            Check(native.Method.IsStatic, $"{native.Method.Name} is static");
            Check(native.GetType().Equals(attribute.ConstructorArguments[0].Value), "the attribute has its type");
        }
    }

    public static void StructsPassByValue()
    {
        Quat rotation = Library.QuatDecode(Library.QuatEncode(new Quat(0, 0.6f, 0, 0.8f)));
        Check(Math.Abs(rotation.Y - 0.6) + Math.Abs(rotation.W - 0.8) < 1e-3, "a rotation survives");
        Check(Library.VersionIsCompatible(Constants.Version), "the library fits its header");
        Check(!Library.VersionIsCompatible(uint.MaxValue), "it fits no later one");
    }

    private static string Pascal(string name) =>
        string.Concat(name.Split('_').Select(word => char.ToUpperInvariant(word[0]) + word[1..]));

    // The size in memory, which is what the library sees. Marshal.SizeOf gives that of a marshalled copy.
    private static int SizeOf(Type type) =>
        (int)typeof(AbiTests).GetMethod(nameof(Size), BindingFlags.NonPublic | BindingFlags.Static)
            .MakeGenericMethod(type).Invoke(null, null);

    private static unsafe int Size<T>() where T : unmanaged => sizeof(T);
}
