//! The first instructions of an exported routine.
//!
//! They ask [`choose`](crate::dispatch::choose) where the caller is to go, and jump there with its registers and stack
//! as they were. So a call can be passed on unread, whatever the width of its integers or its way of returning.

use std::arch::naked_asm;

use crate::dispatch::choose;

/// Exports a name that leads to the static [`Symbol`](crate::dispatch::Symbol).
macro_rules! entrance {
    ($name:expr, $symbol:ident) => {
        #[unsafe(naked)]
        #[unsafe(export_name = $name)]
        unsafe extern "C" fn entrance() {
            #[cfg(target_arch = "x86_64")]
            std::arch::naked_asm!("lea r11, [rip + {}]", "jmp {}", sym $symbol, sym $crate::entrance::go_on);
            #[cfg(target_arch = "aarch64")]
            std::arch::naked_asm!("adrp x9, {0}", "add x9, x9, :lo12:{0}", "b {1}", sym $symbol, sym $crate::entrance::go_on);
        }
    };
}

/// No routine takes more than two floating-point numbers by value.
#[cfg(target_arch = "x86_64")]
#[unsafe(naked)]
pub unsafe extern "C" fn go_on() {
    naked_asm!(
        "push rdi; push rsi; push rdx; push rcx; push r8; push r9; push rax",
        "sub rsp, 16; movsd [rsp], xmm0; movsd [rsp + 8], xmm1",
        "mov rdi, r11; mov rsi, [rsp + 72]; call {}; mov r11, rax",
        "movsd xmm0, [rsp]; movsd xmm1, [rsp + 8]; add rsp, 16",
        "pop rax; pop r9; pop r8; pop rcx; pop rdx; pop rsi; pop rdi",
        "jmp r11",
        sym choose,
    )
}

#[cfg(target_arch = "aarch64")]
#[unsafe(naked)]
pub unsafe extern "C" fn go_on() {
    naked_asm!(
        "stp x8, x30, [sp, -96]!; stp d0, d1, [sp, 80]",
        "stp x0, x1, [sp, 16]; stp x2, x3, [sp, 32]; stp x4, x5, [sp, 48]; stp x6, x7, [sp, 64]",
        "mov x0, x9; mov x1, x30; bl {}; mov x16, x0",
        "ldp x0, x1, [sp, 16]; ldp x2, x3, [sp, 32]; ldp x4, x5, [sp, 48]; ldp x6, x7, [sp, 64]",
        "ldp d0, d1, [sp, 80]; ldp x8, x30, [sp], 96",
        "br x16",
        sym choose,
    )
}
