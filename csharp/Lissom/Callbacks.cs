#nullable enable

using System;
using System.Collections.Concurrent;
using System.Threading;

namespace Lissom
{
    /// <summary>
    /// Delegates for the library to call. Set its properties, then give it to a struct's SetCallbacks or to a
    /// method. It lives until it is disposed, after which its delegates are no longer called. An exception in
    /// one is thrown from the method that was running.
    /// </summary>
    public sealed partial class Callbacks : IDisposable
    {
        // The user pointer is a key, not a GCHandle, so that it is harmless after Dispose.
        private static readonly ConcurrentDictionary<int, Callbacks> Live = new();
        private static int lastKey;
        private readonly int key = Interlocked.Increment(ref lastKey);

        /// <summary>Creates it with no delegates.</summary>
        public Callbacks() => Live[key] = this;

        internal IntPtr User => (IntPtr)key;

        /// <inheritdoc/>
        public void Dispose() => Live.TryRemove(key, out _);

        private static unsafe Callbacks? Find(void* user) => Live.TryGetValue((int)user, out var found) ? found : null;
    }

    // Mono's and IL2CPP's ahead-of-time compilers know this attribute by its name alone.
    [AttributeUsage(AttributeTargets.Method)]
    internal sealed class MonoPInvokeCallbackAttribute : Attribute
    {
        public MonoPInvokeCallbackAttribute(Type type) => Type = type;

        public Type Type { get; }
    }
}
