#nullable enable

using System;
using System.Collections.Generic;
using System.Runtime.InteropServices;

namespace Lissom
{
    /// <summary>
    /// Owns the strings, arrays and handles that structs point to, until it is disposed. It has no finalizer,
    /// since the garbage collector cannot see those pointers. It is for one thread at a time.
    /// </summary>
    public sealed unsafe class Arena : IDisposable
    {
        // A batch writes palettes fastest at this alignment.
        private const int Alignment = 64;
        private readonly List<IntPtr> blocks = new();
        private readonly List<Handle> handles = new();
        private bool isDisposed;

        /// <summary>An array of zeros, aligned to 64 bytes.</summary>
        public Pointer<T> Allocate<T>(int count) where T : unmanaged
        {
            ThrowIfDisposed();
            if (count < 0)
            {
                throw new ArgumentOutOfRangeException(nameof(count));
            }
            IntPtr block = Marshal.AllocHGlobal(checked((nint)count * sizeof(T) + Alignment));
            blocks.Add(block);
            Pointer<T> array = (T*)(((nint)block + Alignment - 1) & -Alignment);
            array.AsSpan(count).Clear();
            return array;
        }

        /// <summary>A copy of an array.</summary>
        public Pointer<T> Copy<T>(ReadOnlySpan<T> items) where T : unmanaged
        {
            Pointer<T> array = Allocate<T>(items.Length);
            items.CopyTo(array.AsSpan(items.Length));
            return array;
        }

        /// <summary>A copy of an array, or of the arguments.</summary>
        public Pointer<T> Copy<T>(params T[] items) where T : unmanaged => Copy(new ReadOnlySpan<T>(items));

        /// <summary>A copy of a string in UTF-8; NULL for null.</summary>
        public Utf8 Text(string? text)
        {
            if (text == null)
            {
                return default;
            }
            int size = Utf8.EncodedSize(text, nameof(text));
            Pointer<byte> bytes = Allocate<byte>(size);
            Utf8.Encode(text, bytes.AsSpan(size));
            return new Utf8(bytes.Address);
        }

        /// <summary>A handle's address. The native object lives as long as the arena, even if it is disposed.</summary>
        public HandlePointer<T> Hold<T>(T? handle) where T : Handle
        {
            ThrowIfDisposed();
            if (handle == null)
            {
                return default;
            }
            var pointer = new HandlePointer<T>(handle.Acquire());
            handles.Add(handle);
            return pointer;
        }

        /// <inheritdoc/>
        public void Dispose()
        {
            isDisposed = true;
            blocks.ForEach(Marshal.FreeHGlobal);
            blocks.Clear();
            handles.ForEach(handle => handle.Release());
            handles.Clear();
        }

        private void ThrowIfDisposed()
        {
            if (isDisposed)
            {
                throw new ObjectDisposedException(nameof(Arena));
            }
        }
    }
}
