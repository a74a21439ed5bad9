#nullable enable

using System;
using System.Diagnostics.CodeAnalysis;
using System.Runtime.InteropServices;

namespace Lissom
{
    /// <summary>An ls_bool in a struct. It converts to and from <see cref="bool"/>.</summary>
    [StructLayout(LayoutKind.Sequential)]
    public readonly struct Bool32
    {
        private readonly uint value;

        private Bool32(bool value) => this.value = value ? 1u : 0u;

        /// <summary>Converts a bool.</summary>
        public static implicit operator Bool32(bool value) => new(value);

        /// <summary>Converts to a bool.</summary>
        public static implicit operator bool(Bool32 value) => value.value != 0;

        /// <inheritdoc/>
        public override string ToString() => (value != 0).ToString();
    }

    /// <summary>The address of an array in native memory: an <see cref="Arena"/>'s, or the library's.</summary>
    [StructLayout(LayoutKind.Sequential)]
    [SuppressMessage("Naming", "CA1720", Justification = "It is a pointer.")]
    public readonly unsafe struct Pointer<T> where T : unmanaged
    {
        /// <summary>Takes the address of memory that does not move.</summary>
        public Pointer(IntPtr address) => Address = address;

        /// <summary>Zero for NULL.</summary>
        public IntPtr Address { get; }

        /// <summary>Takes the address of memory that does not move.</summary>
        public static implicit operator Pointer<T>(T* address) => new((IntPtr)address);

        /// <summary>The first elements; none for NULL. The count is not checked, and the owner must be alive.</summary>
        public Span<T> AsSpan(int count) => Address == IntPtr.Zero ? default : new Span<T>((void*)Address, count);
    }

    /// <summary>The address of a handle, for a struct or an array. <see cref="Arena.Hold"/> makes one.</summary>
    [StructLayout(LayoutKind.Sequential)]
    public readonly struct HandlePointer<T> where T : Handle
    {
        internal HandlePointer(IntPtr address) => Address = address;

        /// <summary>The pointer that <see cref="Native"/> takes.</summary>
        public IntPtr Address { get; }
    }

    internal static class Buffers
    {
        // For two buffers with one capacity, of which either may be left out.
        public static nuint SharedCapacity(int first, int second) =>
            (nuint)(first == 0 || second == 0 ? first + second : Math.Min(first, second));
    }
}
