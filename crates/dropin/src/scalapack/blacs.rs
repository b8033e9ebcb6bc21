//! The program's own BLACS, as the grid that the drivers pass their messages through.

use std::ffi::{c_char, c_int};
use std::mem::transmute;

use tephrite_distributed::{Grid, Position, Reals, Scope};

use crate::host_library::{Address, HostFunction};

type Int<'a> = &'a c_int;
type Text = *const c_char;
type GridInfo = unsafe extern "C" fn(Int, &mut c_int, &mut c_int, &mut c_int, &mut c_int);
type Pass = unsafe extern "C" fn(Int, Int, Int, *const u32, Int, Int, Int);
type StartBroadcast = unsafe extern "C" fn(Int, Text, Text, Int, Int, *const u32, Int);
/// Receiving a broadcast, or summing.
type Collective = unsafe extern "C" fn(Int, Text, Text, Int, Int, *mut (), Int, Int, Int);

/// With it, the BLACS use MPI's own collectives.
const DEFAULT_TOPOLOGY: Text = c" ".as_ptr();
const EVERY_RANK: (c_int, c_int) = (-1, -1);

pub struct Blacs {
    pub context: c_int,
    shape: (usize, usize),
    here: Position,
    send: Pass,
    receive: Pass,
    start_broadcast: StartBroadcast,
    receive_broadcast: Collective,
    sum_integers: Collective,
    sum_singles: Collective,
    sum_doubles: Collective,
}

impl Blacs {
    /// `None` if the caller has no BLACS, or this rank is not in the grid.
    pub fn of(caller: usize, context: c_int) -> Option<Self> {
        macro_rules! find {
            ($name:literal as $signature:ty) => {{
                static FUNCTION: HostFunction = HostFunction::essential($name);
                // SAFETY: this is the signature that the BLACS give the name.
                unsafe { transmute::<Address, $signature>(FUNCTION.seen_from(caller).address?) }
            }};
        }
        let (describe, [mut rows, mut cols, mut row, mut col]) =
            (find!("blacs_gridinfo_" as GridInfo), [-1; 4]);
        // SAFETY: it takes any context, and gives -1 for one that is not valid.
        unsafe { describe(&context, &mut rows, &mut cols, &mut row, &mut col) };
        let pair = |first, second| usize::try_from(first).ok().zip(usize::try_from(second).ok());
        Some(Self {
            context,
            shape: pair(rows, cols)?,
            here: pair(row, col)?,
            send: find!("igesd2d_" as Pass),
            receive: find!("igerv2d_" as Pass),
            start_broadcast: find!("igebs2d_" as StartBroadcast),
            receive_broadcast: find!("igebr2d_" as Collective),
            sum_integers: find!("igsum2d_" as Collective),
            sum_singles: find!("sgsum2d_" as Collective),
            sum_doubles: find!("dgsum2d_" as Collective),
        })
    }

    /// # Safety
    /// The function must take entries of this type.
    unsafe fn together<E>(
        &self,
        function: Collective,
        scope: Scope,
        root: (c_int, c_int),
        entries: &mut [E],
    ) {
        let (len, first) = (length(entries), entries.as_mut_ptr().cast());
        // SAFETY: the entries are one column of this length.
        unsafe {
            function(&self.context, name_of(scope), DEFAULT_TOPOLOGY, &len, &1, first, &len, &root.0, &root.1)
        }
    }
}

impl Grid for Blacs {
    fn shape(&self) -> (usize, usize) {
        self.shape
    }

    fn here(&self) -> Position {
        self.here
    }

    fn send(&self, to: Position, words: &[u32]) {
        let (len, (row, col)) = (length(words), signed(to));
        // SAFETY: the words are one column of this length, which is copied before the call returns.
        unsafe { (self.send)(&self.context, &len, &1, words.as_ptr(), &len, &row, &col) }
    }

    fn receive(&self, from: Position, words: &mut [u32]) {
        let (len, (row, col)) = (length(words), signed(from));
        // SAFETY: the words are one column of this length, and may be written.
        unsafe { (self.receive)(&self.context, &len, &1, words.as_mut_ptr(), &len, &row, &col) }
    }

    fn broadcast(&self, scope: Scope, root: Position, words: &mut [u32]) {
        let len = length(words);
        // SAFETY: the words are one column of integers of this length.
        unsafe {
            if root == self.here {
                (self.start_broadcast)(
                    &self.context,
                    name_of(scope),
                    DEFAULT_TOPOLOGY,
                    &len,
                    &1,
                    words.as_ptr(),
                    &len,
                );
            } else {
                self.together(self.receive_broadcast, scope, signed(root), words);
            }
        }
    }

    fn sum(&self, words: &mut [u32]) {
        // SAFETY: the words are integers.
        unsafe { self.together(self.sum_integers, Scope::All, EVERY_RANK, words) }
    }

    fn sum_at(&self, root: Position, numbers: Reals) {
        // SAFETY: each function gets its own precision.
        unsafe {
            match numbers {
                Reals::Single(numbers) => self.together(self.sum_singles, Scope::All, signed(root), numbers),
                Reals::Double(numbers) => self.together(self.sum_doubles, Scope::All, signed(root), numbers),
            }
        }
    }
}

fn name_of(scope: Scope) -> Text {
    match scope {
        Scope::Row => c"Row".as_ptr(),
        Scope::Column => c"Column".as_ptr(),
        Scope::All => c"All".as_ptr(),
    }
}

fn length<E>(entries: &[E]) -> c_int {
    entries.len().try_into().expect("no message is longer than a side of the matrix, or a panel's square")
}

fn signed((row, col): Position) -> (c_int, c_int) {
    (row as c_int, col as c_int)
}
