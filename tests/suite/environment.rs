//! Environment variables, and what the log says of a healthy device.

use tephrite::{Complex32, Complex64, Context, Error, Lu, LuOptions, Panel};

use crate::support::*;

#[test]
fn a_selector_in_the_options_overrides_the_variable() {
    if !is_child() {
        Child::of("environment::a_selector_in_the_options_overrides_the_variable")
            .env("TEPHRITE_DEVICE", "host")
            .run();
        return;
    }
    assert!(Context::auto().unwrap().device().is_none());
    assert_eq!(Context::new(&device_options().device("0")).unwrap().device().unwrap().index(), 0);
}

#[test]
fn a_block_size_in_the_options_overrides_the_variable() {
    if !is_child() {
        Child::of("environment::a_block_size_in_the_options_overrides_the_variable")
            .env("TEPHRITE_BLOCK_SIZE", "wide")
            .run();
        return;
    }
    let refused = Lu::factor(device(), &hermitian::<f64>(3), &LuOptions::default()).err();
    assert!(matches!(refused, Some(Error::InvalidArgument(why)) if why.contains("TEPHRITE_BLOCK_SIZE")));
    assert!(check_lu_solve::<f64>(device(), 3, 1, &LuOptions::default().block_size(2)).device().is_some());
}

/// A fast kernel that fails its self-check gives way to a portable one, and only the log shows it.
#[test]
fn factorizations_draw_no_warning() {
    if !is_child() {
        let log = Child::of("environment::factorizations_draw_no_warning").run();
        return assert!(!log.contains("WARN"), "{log}");
    }
    let options = LuOptions::default().panel(Panel::Gpu).block_size(32);
    check_lu_solve::<f64>(device(), 70, 1, &options);
    if device().is_gpu() {
        check_lu_solve::<f32>(device(), 70, 1, &options);
        check_lu_solve::<Complex32>(device(), 70, 1, &options);
        check_lu_solve::<Complex64>(device(), 70, 1, &options);
    }
}
