#nullable enable

using System;
using System.Runtime.ExceptionServices;

namespace Lissom
{
    /// <summary>A call that has failed, with the library's message.</summary>
    public sealed class LissomException : Exception
    {
        internal LissomException(Status status, string message) : base(message) => Status = status;

        /// <summary>What the C function returned.</summary>
        public Status Status { get; }
    }

    internal static class Errors
    {
        // An exception must not unwind through native code, so a callback leaves it here for its caller.
        [ThreadStatic]
        private static Exception? pending;

        public static void SetPending(Exception exception) => pending = exception;

        public static Exception? TakePending()
        {
            Exception? exception = pending;
            pending = null;
            return exception;
        }

        public static void Check(Status status)
        {
            if (pending != null)
            {
                ExceptionDispatchInfo.Throw(TakePending());
            }
            if (status != Status.Ok)
            {
                throw new LissomException(status, Library.LastErrorMessage());
            }
        }

        // A call may create its object although one of its callbacks has thrown.
        public static T Check<T>(Status status, T created) where T : Handle
        {
            if (status != Status.Ok || pending != null)
            {
                created.Dispose();
                Check(status);
            }
            return created;
        }
    }

    // Sets aside an earlier callback's exception while another runs, whose own calls would otherwise throw it.
    internal readonly ref struct OuterException
    {
        private readonly Exception? exception;

        public OuterException(Exception? exception) => this.exception = exception;

        public void Dispose()
        {
            if (exception != null)
            {
                Errors.SetPending(exception);
            }
        }
    }
}
