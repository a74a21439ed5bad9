// Safe forms of the two functions that return an array which dies with its owner.

using System;

namespace Lissom
{
    public sealed partial class ClipList
    {
        /// <summary>One of the clips. It may outlive the list.</summary>
        public Clip Clip(uint index)
        {
            using var self = new Lease(this);
            if (index >= Count())
            {
                throw new ArgumentOutOfRangeException(nameof(index));
            }
            return new Clip(Native.ls_clip_retain(Clips().AsSpan((int)Count())[(int)index].Address));
        }
    }

    public sealed partial class CookResult
    {
        /// <summary>A copy of the package's bytes.</summary>
        public byte[] ToArray()
        {
            using var self = new Lease(this);
            return Package().AsSpan(checked((int)PackageSize())).ToArray();
        }
    }
}
