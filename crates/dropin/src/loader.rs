//! What the dynamic loader has loaded, and whether it is the one calling.
//!
//! `dlopen` holds the loader's lock while it runs a library's constructors. New threads need that lock to start their
//! thread-local storage, and drivers' threads to load kernels, so a call from a constructor must wait for no thread.

use std::cell::Cell;
use std::ffi::{CStr, c_char, c_int, c_void};
use std::ops::Range;
use std::ptr::NonNull;
use std::sync::OnceLock;

use libc::{Elf64_Phdr, Elf64_Sym, dl_phdr_info};

const DT_NEEDED: usize = 1;
const DT_HASH: usize = 4;
const DT_STRTAB: usize = 5;
const DT_SYMTAB: usize = 6;
const DT_SONAME: usize = 14;
const DT_GNU_HASH: usize = 0x6fff_fef5;

/// A program or library, while the loader keeps it from being unloaded.
pub struct Object<'a>(&'a dl_phdr_info);

/// Visits the objects in the order of their loading, until one gives an answer. `visit` must not call the loader.
pub fn find_object<R>(mut visit: impl FnMut(Object) -> Option<R>) -> Option<R> {
    type Step<'a> = &'a mut dyn FnMut(Object) -> bool;
    unsafe extern "C" fn on_object(object: *mut dl_phdr_info, _: usize, step: *mut c_void) -> c_int {
        // SAFETY: the loader passes a valid description, and the step below.
        unsafe { (*step.cast::<Step>())(Object(&*object)).into() }
    }
    let mut answer = None;
    let mut step: Step = &mut |object| {
        answer = visit(object);
        answer.is_some()
    };
    // SAFETY: `on_object` takes a `Step`.
    unsafe { libc::dl_iterate_phdr(Some(on_object), (&raw mut step).cast()) };
    answer
}

/// The addresses of the object that has this one.
pub fn span_around(address: usize) -> Option<Range<usize>> {
    find_object(|object| object.contains(address).then(|| object.span()))
}

impl Object<'_> {
    fn base(&self) -> usize {
        self.0.dlpi_addr as usize
    }

    fn segments(&self, kind: u32) -> impl Iterator<Item = Range<usize>> {
        // SAFETY: the loader describes so many headers.
        let headers: &[Elf64_Phdr] =
            unsafe { std::slice::from_raw_parts(self.0.dlpi_phdr, self.0.dlpi_phnum.into()) };
        headers.iter().filter(move |header| header.p_type == kind).map(|header| {
            let start = self.base().wrapping_add(header.p_vaddr as usize);
            start..start + header.p_memsz as usize
        })
    }

    pub fn contains(&self, address: usize) -> bool {
        self.segments(libc::PT_LOAD).any(|segment| segment.contains(&address))
    }

    /// The loader reserves all of it, gaps included.
    pub fn span(&self) -> Range<usize> {
        self.segments(libc::PT_LOAD).reduce(|span, next| span.start..next.end).unwrap_or_default()
    }

    /// The values that have this tag in the dynamic section.
    fn values(&self, tag: usize) -> impl Iterator<Item = usize> {
        let entries =
            self.segments(libc::PT_DYNAMIC).flat_map(|section| section.step_by(size_of::<[usize; 2]>()));
        // SAFETY: the section is mapped, and holds pairs of a tag and a value.
        let entries = entries.map(|entry| unsafe { *(entry as *const [usize; 2]) });
        entries.take_while(|entry| entry[0] != 0).filter(move |entry| entry[0] == tag).map(|entry| entry[1])
    }

    fn table<T>(&self, tag: usize) -> Option<*const T> {
        let value = self.values(tag).next()?;
        // The loader turns offsets into addresses only where the section is writable.
        Some(if self.contains(value) { value } else { self.base().wrapping_add(value) } as *const T)
    }

    fn strings(&self, tag: usize) -> Vec<Vec<u8>> {
        // SAFETY: the values of both callers' tags are offsets of strings in this table.
        let string = |offset| Some(unsafe { CStr::from_ptr(self.table::<c_char>(DT_STRTAB)?.add(offset)) });
        self.values(tag).filter_map(string).map(|text| text.to_bytes().into()).collect()
    }

    /// The names of the libraries that it needs.
    pub fn needed(&self) -> Vec<Vec<u8>> {
        self.strings(DT_NEEDED)
    }

    /// The names by which others may need it.
    pub fn names(&self) -> Vec<Vec<u8>> {
        // SAFETY: the loader gives each object a name, if only an empty one.
        let path = unsafe { CStr::from_ptr(self.0.dlpi_name) }.to_bytes();
        let file = path.rsplit(|&byte| byte == b'/').next().unwrap_or(path);
        [self.strings(DT_SONAME), vec![path.into(), file.into()]].concat()
    }

    /// The function or variable that the object itself exports under this name.
    ///
    /// `dlsym` would need `dlopen`, which runs the constructors of a library that is still being loaded.
    pub fn definition(&self, name: &CStr) -> Option<NonNull<c_void>> {
        const OBJECT_OR_FUNCTION: [u8; 2] = [1, 2];
        let (names, symbols) = (self.table::<c_char>(DT_STRTAB)?, self.table::<Elf64_Sym>(DT_SYMTAB)?);
        // SAFETY: these are the tables that the loader itself searches, read as ELF lays them out.
        unsafe {
            let candidates = match self.table(DT_GNU_HASH) {
                Some(table) => gnu_bucket(table, name)?,
                // The older table's second word is the number of symbols.
                None => 0..*self.table::<u32>(DT_HASH)?.add(1) as usize,
            };
            let symbol = candidates.map(|index| &*symbols.add(index)).find(|symbol| {
                let is_defined = symbol.st_shndx != 0 && OBJECT_OR_FUNCTION.contains(&(symbol.st_info & 15));
                is_defined && CStr::from_ptr(names.add(symbol.st_name as usize)) == name
            })?;
            NonNull::new(self.base().wrapping_add(symbol.st_value as usize) as *mut c_void)
        }
    }
}

/// The indices of the symbols that share a bucket with the name.
///
/// # Safety
/// `table` must be a GNU hash table: four words, a filter, the buckets, and chains whose last links are odd.
unsafe fn gnu_bucket(table: *const u32, name: &CStr) -> Option<Range<usize>> {
    let hash =
        name.to_bytes().iter().fold(5381u32, |hash, &byte| hash.wrapping_mul(33).wrapping_add(byte.into()));
    // SAFETY: as the caller promises.
    let word = |index: usize| unsafe { *table.add(index) } as usize;
    let (bucket_count, first_hashed, buckets) = (word(0), word(1), 4 + 2 * word(2));
    let first =
        Some(word(buckets + (hash as usize).checked_rem(bucket_count)?)).filter(|&first| first != 0)?;
    let last = (first..).find(|index| word(buckets + bucket_count + index - first_hashed) % 2 == 1)?;
    Some(first..last + 1)
}

thread_local! {
    /// What is known of the current call. Our own threads make none.
    static IS_CALLING: Cell<Option<bool>> = const { Cell::new(Some(false)) };
}

pub fn note_new_call() {
    IS_CALLING.set(None);
}

/// Whether the current call comes from a constructor or destructor. It takes microseconds, once for each call that asks.
pub fn is_calling() -> bool {
    let is_calling = IS_CALLING.get().unwrap_or_else(is_on_stack);
    IS_CALLING.set(Some(is_calling));
    is_calling
}

static LOADER: OnceLock<Range<usize>> = OnceLock::new();

/// Does at load what takes the loader's locks, which a fork could leave held. The first backtrace opens the unwinder.
pub fn prepare() {
    // SAFETY: this only reads a value that the kernel left.
    let start = unsafe { libc::getauxval(libc::AT_BASE) } as usize;
    LOADER.get_or_init(|| span_around(start).unwrap_or_default());
    is_on_stack();
}

fn is_on_stack() -> bool {
    let mut frames = [std::ptr::null_mut(); 256];
    // SAFETY: there is room for so many addresses.
    let depth = unsafe { libc::backtrace(frames.as_mut_ptr(), frames.len() as c_int) } as usize;
    LOADER.get().is_some_and(|loader| frames[..depth].iter().any(|frame| loader.contains(&frame.addr())))
}
