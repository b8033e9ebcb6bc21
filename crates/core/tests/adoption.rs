//! A host code's own queues and buffers. `tests/c` has the cases that need OpenCL's calls.

use tephrite_core::{Buffer, Context, ContextOptions, Error, Queue};

fn host_code() -> Context {
    Context::new(&ContextOptions::default().require_opencl(true)).unwrap()
}

fn adopting(owner: &Context) -> Context {
    // SAFETY: the owner's queue is live.
    unsafe { Context::from_raw_queue(owner.queue().raw().unwrap(), &ContextOptions::default()) }.unwrap()
}

#[test]
fn the_callers_queue_sees_what_another_queue_wrote_to_its_buffer() {
    let owner = host_code();
    let theirs = Buffer::from_slice(&owner, &[1.0f32, 2.0, 3.0]).unwrap();
    let cx = adopting(&owner);
    assert_eq!((cx.raw(), cx.queue().raw()), (owner.raw(), owner.queue().raw()));

    // SAFETY: the buffer is live, and its owner leaves it alone meanwhile.
    let mut ours = unsafe { Buffer::<f32>::from_raw(&cx, theirs.raw().unwrap()) }.unwrap();
    assert_eq!(cx.peak_device_bytes(), 0);
    let other = Queue::new(&cx).unwrap();
    other.copy([7.0].as_slice(), ours.matrix_mut(1, 1, 1, 1).unwrap()).unwrap();
    drop(ours);
    assert_eq!(theirs.to_vec(owner.queue()).unwrap(), [1.0, 7.0, 3.0]);
}

#[test]
fn handles_of_another_context_are_refused() {
    let (cx, stranger) = (adopting(&host_code()), host_code());
    let theirs = Buffer::<f32>::zeros(&stranger, 4).unwrap();
    // SAFETY: both handles are live.
    let (buffer, queue) = unsafe {
        (
            Buffer::<f32>::from_raw(&cx, theirs.raw().unwrap()),
            cx.with_raw_queue(stranger.queue().raw().unwrap()),
        )
    };
    assert!(matches!(buffer, Err(Error::WrongMemory(_))));
    assert!(matches!(queue, Err(Error::WrongMemory(_))));
}
