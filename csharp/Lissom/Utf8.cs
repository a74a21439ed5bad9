#nullable enable

using System;
using System.Runtime.InteropServices;
using System.Text;

namespace Lissom
{
    /// <summary>A C string in a struct. <see cref="Arena.Text"/> makes one.</summary>
    [StructLayout(LayoutKind.Sequential)]
    public readonly unsafe struct Utf8
    {
        private static readonly UTF8Encoding Strict = new(false, throwOnInvalidBytes: true);

        internal Utf8(IntPtr address) => Address = address;

        /// <summary>Zero for NULL.</summary>
        public IntPtr Address { get; }

        /// <summary>Its bytes without the NUL. Reading them makes no garbage.</summary>
        public ReadOnlySpan<byte> Bytes => UpToNul((byte*)Address, int.MaxValue);

        /// <summary>A copy; empty for NULL.</summary>
        public override string ToString() => Encoding.UTF8.GetString(Bytes);

        internal static string? Decode(byte* text) => text == null ? null : Decode(text, int.MaxValue);

        internal static string Decode(byte* text, int capacity) => Encoding.UTF8.GetString(UpToNul(text, capacity));

        // With the NUL.
        internal static int EncodedSize(string text, string parameter)
        {
            if (text.Contains('\0'))
            {
                throw new ArgumentException("The string contains a NUL character.", parameter);
            }
            return Strict.GetByteCount(text) + 1;
        }

        internal static void Encode(string text, Span<byte> bytes) => bytes[Strict.GetBytes(text, bytes)] = 0;

        private static ReadOnlySpan<byte> UpToNul(byte* text, int capacity)
        {
            int length = 0;
            while (text != null && length < capacity && text[length] != 0)
            {
                ++length;
            }
            return new ReadOnlySpan<byte>(text, length);
        }
    }

    // A string argument, on the caller's stack if it fits there and otherwise in native memory.
    internal readonly unsafe ref struct Utf8Argument
    {
        public const int StackBytes = 256;
        private readonly IntPtr allocated;

        public Utf8Argument(string? text, string parameter, Span<byte> stack)
        {
            this = default;
            if (text == null)
            {
                return;
            }
            int size = Utf8.EncodedSize(text, parameter);
            allocated = size > stack.Length ? Marshal.AllocHGlobal(size) : IntPtr.Zero;
            // The stack does not move, so the pointer outlasts the fixed statement.
            fixed (byte* onStack = stack)
            {
                Pointer = size > stack.Length ? (byte*)allocated : onStack;
            }
            Utf8.Encode(text, new Span<byte>(Pointer, size));
        }

        public byte* Pointer { get; }

        public void Dispose()
        {
            if (allocated != IntPtr.Zero)
            {
                Marshal.FreeHGlobal(allocated);
            }
        }
    }
}
