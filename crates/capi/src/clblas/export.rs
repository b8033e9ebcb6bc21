//! Exporting a routine in each of its precisions.

/// Defines the C functions of one routine, named in the order S, D, C, Z, with `_` for those that do not exist.
///
/// In the parameters and the body, `T` is the element type and `R` its real part. A `Vector` or a `Matrix` stands for
/// three parameters in C, and `Elements` for two. The queues, the wait list and the events are added at the end, and
/// reach the body as its first parameter, a [`Call`](super::call::Call).
macro_rules! routine {
    ([$s:tt, $d:tt, $c:tt, $z:tt], |$call:ident, $($name:ident: $type:tt),+| $body:block $(,)?) => {
        routine!(@in $s f32, $call $body $($name $type)+);
        routine!(@in $d f64, $call $body $($name $type)+);
        routine!(@in $c tephrite::Complex32, $call $body $($name $type)+);
        routine!(@in $z tephrite::Complex64, $call $body $($name $type)+);
    };
    (@in _ $($rest:tt)*) => {};
    (@in $symbol:ident $element:ty, $call:ident $body:block $($parameters:tt)+) => {
        const _: () = {
            type T = $element;
            #[allow(dead_code)]
            type R = <T as tephrite::Scalar>::Real;
            routine!(@gather $symbol $call $body () () $($parameters)+);
        };
    };
    (@gather $symbol:ident $call:ident $body:block ($($in_c:tt)*) ($($decode:tt)*) $name:ident Vector $($rest:tt)*) => {
        routine!(@gather $symbol $call $body
            ($($in_c)* memory: cl3::types::cl_mem, offset: usize, increment: std::ffi::c_int,)
            ($($decode)* let $name = $call.elements::<T>(stringify!($name), memory, offset).spaced(increment)?;)
            $($rest)*);
    };
    (@gather $symbol:ident $call:ident $body:block ($($in_c:tt)*) ($($decode:tt)*) $name:ident Matrix $($rest:tt)*) => {
        routine!(@gather $symbol $call $body
            ($($in_c)* memory: cl3::types::cl_mem, offset: usize, ld: usize,)
            ($($decode)* let $name = $call.elements::<T>(stringify!($name), memory, offset).in_lines(ld);)
            $($rest)*);
    };
    (@gather $symbol:ident $call:ident $body:block ($($in_c:tt)*) ($($decode:tt)*) $name:ident Elements $($rest:tt)*) => {
        routine!(@gather $symbol $call $body
            ($($in_c)* memory: cl3::types::cl_mem, offset: usize,)
            ($($decode)* let $name = $call.elements::<T>(stringify!($name), memory, offset);)
            $($rest)*);
    };
    (@gather $symbol:ident $call:ident $body:block ($($in_c:tt)*) ($($decode:tt)*) $name:ident $type:tt $($rest:tt)*) => {
        routine!(@gather $symbol $call $body
            ($($in_c)* value: <$type as super::flags::Parameter>::InC,)
            ($($decode)* let $name = <$type as super::flags::Parameter>::decode(value)?;)
            $($rest)*);
    };
    (@gather $symbol:ident $call:ident $body:block ($($in_c:tt)*) ($($decode:tt)*)) => {
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $symbol(
            $($in_c)*
            queue_count: u32,
            queues: *const cl3::types::cl_command_queue,
            wait_count: u32,
            waits: *const cl3::types::cl_event,
            events: *mut cl3::types::cl_event,
        ) -> std::ffi::c_int {
            let body = |$call: &super::call::Call| -> super::status::Result {
                $($decode)*
                let outcome: tephrite::Result<()> = $body;
                Ok(outcome?)
            };
            // SAFETY: the header asks for arrays of these lengths, and for live handles.
            unsafe { super::call::perform((queue_count, queues), (wait_count, waits), events, &body) }
        }
    };
}
