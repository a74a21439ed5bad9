//! Runs work on a thread with a stack of a given size, while the calling thread does something else.
//!
//! `std::thread` registers thread-local destructors on the thread that spawns. On Unix those keep `dlclose`
//! from unloading the library, so there the thread is started with `pthread_create`.

/// Runs `work` on a new thread and `meanwhile` on this one, and waits for both. `work` must not panic. If no
/// thread can be started, neither is run.
#[cfg(unix)]
#[allow(unsafe_code, reason = "the standard library's threads cannot be used; see above")]
pub(crate) fn run_beside(
    stack_bytes: usize,
    mut work: &mut (dyn FnMut() + Send),
    meanwhile: impl FnOnce(),
) -> std::io::Result<()> {
    use std::ffi::c_void;
    use std::mem::MaybeUninit;

    extern "C" fn start(work: *mut c_void) -> *mut c_void {
        // SAFETY: it points at `work` below, which no other thread uses and which lives until this one is joined.
        unsafe { (*work.cast::<&mut (dyn FnMut() + Send)>())() };
        std::ptr::null_mut()
    }

    /// Joins even if `meanwhile` panics.
    struct Running(libc::pthread_t);

    impl Drop for Running {
        fn drop(&mut self) {
            // SAFETY: the thread was created joinable, and is joined only here.
            unsafe { libc::pthread_join(self.0, std::ptr::null_mut()) };
        }
    }

    let check = |status| if status == 0 { Ok(()) } else { Err(std::io::Error::from_raw_os_error(status)) };
    let (mut attributes, mut thread) = (MaybeUninit::uninit(), MaybeUninit::uninit());
    // SAFETY: the attributes are initialised before use and destroyed once, and `thread` is read only after
    // `pthread_create` has written it.
    let _running = unsafe {
        check(libc::pthread_attr_init(attributes.as_mut_ptr()))?;
        let created =
            check(libc::pthread_attr_setstacksize(attributes.as_mut_ptr(), stack_bytes)).and_then(|()| {
                check(libc::pthread_create(
                    thread.as_mut_ptr(),
                    attributes.as_ptr(),
                    start,
                    (&raw mut work).cast(),
                ))
            });
        libc::pthread_attr_destroy(attributes.as_mut_ptr());
        created?;
        Running(thread.assume_init())
    };
    meanwhile();
    Ok(())
}

#[cfg(not(unix))]
pub(crate) fn run_beside(
    stack_bytes: usize,
    work: &mut (dyn FnMut() + Send),
    meanwhile: impl FnOnce(),
) -> std::io::Result<()> {
    use crate::memory::with_system_allocator;
    use std::thread::{Builder, scope};

    // The new thread frees part of what starting it allocates.
    with_system_allocator(true, || {
        scope(|scope| {
            let thread = Builder::new().stack_size(stack_bytes).spawn_scoped(scope, work)?;
            with_system_allocator(false, meanwhile);
            // The scope alone would wait for the work, but not for the thread to free its memory and end.
            _ = thread.join();
            Ok(())
        })
    })
}
