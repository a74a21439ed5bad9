namespace Lissom
{
    /// <summary>The C functions and callback types, under their C names and without any marshalling.</summary>
    public static partial class Native
    {
        // Where Unity links plug-ins statically, compile these sources in the project instead of using the DLL.
#if (UNITY_IOS || UNITY_TVOS || UNITY_WEBGL) && !UNITY_EDITOR
        private const string LibraryName = "__Internal";
#else
        private const string LibraryName = "lissom";
#endif
    }
}
