// The bindings' tests: Tests.dll SOURCE_FOLDER REFERENCE_FOLDER. They write files in the current folder.

using System;
using System.IO;
using System.Linq;
using System.Reflection;
using Lissom;

internal static class Program
{
    public static string Source { get; private set; } = "";

    public static string Assets => Path.Combine(Source, "assets");

    public static Rig Mannequin() => Rig.Load(Path.Combine(Assets, "mannequin.usda"));

    public static string Fixture(string name) => Path.Combine(Source, "tests", "fixtures", name);

    public static void Check(bool condition, string claim)
    {
        if (!condition)
        {
            throw new InvalidOperationException($"It is not true that {claim}");
        }
    }

    public static T Throws<T>(Action action) where T : Exception
    {
        try
        {
            action();
        }
        catch (T exception)
        {
            return exception;
        }
        throw new InvalidOperationException($"No {typeof(T).Name} was thrown");
    }

    public static string Fails(Status status, Action action)
    {
        LissomException exception = Throws<LissomException>(action);
        Check(exception.Status == status, $"{exception.Status} is {status}");
        return exception.Message;
    }

    private static int Main(string[] arguments)
    {
        Source = arguments[0];
        MainJob.Run(Assets, arguments[1]);
        int failures = 0;
        const BindingFlags Tests = BindingFlags.Public | BindingFlags.Static;
        var classes = typeof(Program).Assembly.GetTypes()
            .Where(type => type.Name.EndsWith("Tests", StringComparison.Ordinal));
        foreach (MethodInfo test in classes.SelectMany(type => type.GetMethods(Tests)))
        {
            try
            {
                ((Action)test.CreateDelegate(typeof(Action)))();
                Console.WriteLine($"passed: {test.Name}");
            }
            catch (Exception exception)
            {
                Console.WriteLine($"FAILED: {test.Name}\n{exception}");
                ++failures;
            }
        }
        return failures;
    }
}
