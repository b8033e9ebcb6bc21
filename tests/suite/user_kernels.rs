//! A client's own kernels, on the library's memory.

use tephrite::{Buffer, Context, DeviceMatrix, Error, Kernel, Launch, Scalar};
use tephrite_testing::{in_each_precision, nan};

use crate::support::*;

in_each_precision!(a_kernel_sees_views_as_the_host_does);

const ADD: &str = "
    __kernel void add(MATRIX(from), const T addend, MATRIX(to)) {
      OPEN(from);
      OPEN(to);
      const int row = get_global_id(0) % to.rows, col = get_global_id(0) / to.rows;
      if (col < to.cols) AT(to, row, col) = entry(from, row, col) + addend;
    }";

fn a_kernel_sees_views_as_the_host_does<T: Scalar>() {
    let (cx, values, addend) = (device(), random_matrix::<T>(13, 21, 1), T::from_f64(2.0, -3.0));
    let kernel = Kernel::build::<T>(cx, ADD, "add").unwrap();
    for (from, to) in LAYOUTS.into_iter().zip(LAYOUTS.into_iter().rev()) {
        let from = Operand::on_device(cx, from, &values);
        let mut to = Operand::on_device(cx, to, &filled(21, 13, nan()));
        let launch = Launch::new(&kernel).reads(from.view().adjoint()).value(addend).writes(to.view_mut());
        // SAFETY: the arguments are the kernel's, and the two views have one shape.
        unsafe { launch.run(cx.queue(), (21 * 13_usize).div_ceil(32), 32) }.unwrap();
        assert_same(&to.read(), &matrix(21, 13, |row, col| values[(col, row)].conj() + addend));
    }
}

#[test]
fn a_build_failure_gives_the_compilers_words() {
    let error =
        Kernel::build::<f32>(device(), "__kernel void broken() { undeclared_name; }", "broken").unwrap_err();
    assert!(matches!(&error, Error::Device(log) if log.contains("undeclared_name")), "{error:?}");
    let error = Kernel::build::<f32>(device(), ADD, "subtract").unwrap_err();
    assert!(error.to_string().contains("subtract"), "{error:?}");
}

#[test]
fn a_kernel_needs_a_device_and_its_memory() {
    assert!(matches!(Kernel::build::<f32>(&Context::host(), ADD, "add"), Err(Error::Unsupported(_))));
    let (kernel, on_host) = (Kernel::build::<f32>(device(), ADD, "add").unwrap(), filled(2, 2, 1.0_f32));
    let mut to = DeviceMatrix::<f32>::zeros(device(), 2, 2).unwrap();
    let launch = Launch::new(&kernel).reads(&on_host).value(1.0_f32).writes(&mut to);
    // SAFETY: the arguments are the kernel's, and the two views have one shape.
    assert!(matches!(unsafe { launch.run(device().queue(), 1, 4) }, Err(Error::WrongMemory(_))));
}

#[test]
fn a_kernel_has_its_own_names_and_any_integer() {
    const SOURCE: &str = "
        typedef long Real;
        Real mul(Real x, int y) { return x * y; }
        __kernel void set(const Real x, const int y, MATRICES(a)) {
          OPEN_MEMBER(a, get_group_id(0));
          AT(a, 0, 0) = mul(x, y) >> 32;
        }";
    let kernel = Kernel::build::<u32>(device(), SOURCE, "set").unwrap();
    let mut buffer = tephrite::Buffer::<u32>::zeros(device(), 4).unwrap();
    let launch = Launch::new(&kernel).value(-3_i64 << 32).value(-2_i32);
    // SAFETY: the arguments are the kernel's, with a work-group for each member.
    unsafe { launch.writes_batch(buffer.batch_mut(1, 1, 1, 1, 2, 2).unwrap()).run(device().queue(), 2, 1) }
        .unwrap();
    assert_eq!(buffer.to_vec(device().queue()).unwrap(), [0, 6, 0, 6]);
}

#[test]
fn a_source_holds_several_kernels() {
    const SOURCE: &str = "
        __kernel void one(MATRIX(a)) { OPEN(a); AT(a, 0, 0) = 1; }
        __kernel void two(MATRIX(a)) { OPEN(a); AT(a, 0, 0) = 2; }";
    // The sibling outlives the kernel that it came from.
    let two = Kernel::build::<u32>(device(), SOURCE, "one").unwrap().sibling("two").unwrap();
    let mut a = DeviceMatrix::<u32>::zeros(device(), 1, 1).unwrap();
    // SAFETY: the argument is the kernel's, and has an entry.
    unsafe { Launch::new(&two).writes(&mut a).run(device().queue(), 1, 1) }.unwrap();
    assert_eq!(a.to_host(device().queue()).unwrap().as_slice(), [2]);
    assert!(two.sibling("three").unwrap_err().to_string().contains("three"));
}

#[test]
fn a_kernel_takes_matrices_of_other_types() {
    const SOURCE: &str = "
        __kernel void halve(MATRIX_OF(uint, counts), MATRIX(a)) {
          FIRST(a)[get_global_id(0)] = 0.5f * FIRST(counts)[get_global_id(0)];
        }";
    let kernel = Kernel::build::<f32>(device(), SOURCE, "halve").unwrap();
    let counts = Buffer::from_slice(device(), &[1u32, 3, 5]).unwrap();
    let mut a = Buffer::<f32>::zeros(device(), 4).unwrap();
    let launch = Launch::new(&kernel)
        .reads(counts.matrix(1, 2, 1, 2).unwrap())
        .writes(a.matrix_mut(2, 2, 1, 2).unwrap());
    // SAFETY: the arguments are the kernel's, and each has an element for both threads.
    unsafe { launch.run(device().queue(), 2, 1) }.unwrap();
    assert_eq!(a.to_vec(device().queue()).unwrap(), [0.0, 0.0, 1.5, 2.5]);
}
