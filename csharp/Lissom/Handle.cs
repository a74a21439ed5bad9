#nullable enable

using System;
using System.Runtime.InteropServices;

namespace Lissom
{
    /// <summary>
    /// An object of the library. Disposing it frees the native object once no call and no <see cref="Arena"/>
    /// uses it; later calls throw <see cref="ObjectDisposedException"/>.
    /// </summary>
    public abstract class Handle : SafeHandle
    {
        private readonly Handle? owner;
        private readonly Func<IntPtr, IntPtr>? find;

        // For a callback's argument, which is never freed.
        private protected Handle() : base(IntPtr.Zero, ownsHandle: false) { }

        private protected Handle(IntPtr owned) : base(IntPtr.Zero, ownsHandle: true) => SetHandle(owned);

        // For a view of a part of another object. `find` gives its address from its owner's.
        private protected Handle(Handle owner, Func<IntPtr, IntPtr> find) : this()
        {
            this.owner = owner;
            this.find = find;
            SetHandle(find(owner.handle));
        }

        /// <inheritdoc/>
        public override bool IsInvalid => handle == IntPtr.Zero;

        private protected static Func<IntPtr, IntPtr> At(IntPtr address) => _ => address;

        // Keeps the native object alive until Release.
        internal IntPtr Acquire()
        {
            Handle counted = owner ?? this;
            if (IsClosed || counted.IsClosed)
            {
                throw new ObjectDisposedException(IsClosed ? GetType().Name : counted.GetType().Name);
            }
            bool added = false;
            counted.DangerousAddRef(ref added);
            return find == null ? handle : find(counted.handle);
        }

        internal void Release() => (owner ?? this).DangerousRelease();

        internal void PointAt(IntPtr pointer) => SetHandle(pointer);

        private protected virtual void Free(IntPtr pointer) { }

        /// <inheritdoc/>
        protected override bool ReleaseHandle()
        {
            Free(handle);
            return true;
        }
    }

    // Keeps a handle alive during one call. Unlike the marshaller, it passes null as NULL.
    internal readonly ref struct Lease
    {
        private readonly Handle? handle;

        public Lease(Handle? handle)
        {
            Pointer = handle?.Acquire() ?? IntPtr.Zero;
            this.handle = handle;
        }

        public IntPtr Pointer { get; }

        public void Dispose() => handle?.Release();
    }

    // A callback's handle argument. Each thread reuses one object, so that callbacks make no garbage. It is
    // NULL outside a callback, so a reference that is kept gives an error instead of dangling.
    internal readonly ref struct Borrowed<T> where T : Handle
    {
        [ThreadStatic]
        private static T? reused;
        private readonly IntPtr outer;

        public Borrowed(IntPtr pointer, Func<T> create)
        {
            Handle = reused == null || reused.IsClosed ? reused = create() : reused;
            outer = Handle.DangerousGetHandle();
            Handle.PointAt(pointer);
        }

        public T Handle { get; }

        public void Dispose() => Handle.PointAt(outer);
    }
}
