//! Threads that stand by to run a borrowed job within microseconds.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::ptr::null_mut;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicPtr};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use crossbeam::utils::CachePadded;

use crate::wait::{nap, wait_until};

/// What a mailbox holds while its helper is at work.
const TAKEN: *mut () = std::ptr::dangling_mut();

/// Runs `part` of each number below `count`, side by side, for a job that is too brief to wake the pool for.
///
/// The same thread gets the same part each time, and so may find it in its cache. The caller does any part whose thread
/// has not begun, so busy cores cost little.
pub fn share_briefly(count: usize, part: &(dyn Fn(usize) + Sync)) {
    static CREW: Mutex<Crew> = Mutex::new(Crew { helpers: Vec::new() });
    let Ok(mut crew) = CREW.try_lock() else { return (0..count).for_each(part) };
    let members = crew.grow_to(count);
    crew.dispatch(members, part, &mut || (members..count).chain([0]).for_each(part), true);
}

/// Runs `work` on another thread, and meanwhile calls `look` about once a `period`. If the system refuses a thread, it
/// only runs `work`.
///
/// The thread is kept for later calls, since a new one would cost a brief job on a GPU half a millisecond.
pub fn run_aside(work: &(dyn Fn() + Sync), period: Duration, look: &mut dyn FnMut()) {
    /// Each with the process that has its thread. A forked child may find this locked for good.
    static IDLE: Mutex<Vec<(u32, Crew)>> = Mutex::new(Vec::new());
    let process = std::process::id();
    let kept = IDLE.try_lock().ok().and_then(|mut idle| idle.pop_if(|(owner, _)| *owner == process));
    let mut crew = kept.map(|(_, crew)| crew).unwrap_or_default();
    if crew.grow_to(2) < 2 {
        return work();
    }
    let (is_done, caller) = (AtomicBool::new(false), thread::current());
    let help = |_| {
        let outcome = catch_unwind(AssertUnwindSafe(work));
        is_done.store(true, Release);
        caller.unpark();
        outcome.unwrap_or_else(|panic| resume_unwind(panic));
    };
    let mut pause = || {
        thread::park_timeout(period);
        if !is_done.load(Acquire) {
            look();
        }
    };
    crew.run(2, &help, &mut || wait_until(|| is_done.load(Acquire), &mut pause));
    if let Ok(mut idle) = IDLE.try_lock() {
        idle.push((process, crew));
    }
}

/// Member 0 is the caller, and member `i` is helper `i - 1`.
#[derive(Default)]
pub(crate) struct Crew {
    helpers: Vec<Helper>,
}

struct Helper {
    mailbox: Arc<CachePadded<Mailbox>>,
    thread: JoinHandle<()>,
}

#[derive(Default)]
struct Mailbox {
    /// A [`Job`] that the caller keeps alive until the mailbox holds null again.
    job: AtomicPtr<()>,
    dismissed: AtomicBool,
}

struct Job<'a> {
    help: &'a (dyn Fn(usize) + Sync),
    first_panic: Mutex<Option<Box<dyn Any + Send>>>,
}

impl Job<'_> {
    fn catching_panic(&self, part: impl FnOnce()) {
        if let Err(panic) = catch_unwind(AssertUnwindSafe(part)) {
            self.first_panic.lock().unwrap_or_else(PoisonError::into_inner).get_or_insert(panic);
        }
    }
}

impl Crew {
    /// Returns how many of the wanted `members` there are, which is fewer if the system refuses threads.
    pub fn grow_to(&mut self, members: usize) -> usize {
        for member in self.helpers.len() + 1..members {
            let mailbox = Arc::<CachePadded<Mailbox>>::default();
            let shared = Arc::clone(&mailbox);
            let builder = thread::Builder::new().name(format!("tephrite-crew-{member}"));
            match builder.spawn(move || serve(&shared, member)) {
                Ok(thread) => self.helpers.push(Helper { mailbox, thread }),
                Err(_) => return member,
            }
        }
        members
    }

    /// Runs `lead` here and `help(member)` on each other member. A panic is passed on once all have finished.
    pub fn run(&mut self, members: usize, help: &(dyn Fn(usize) + Sync), lead: &mut dyn FnMut()) {
        self.dispatch(members, help, lead, false);
    }

    fn dispatch(
        &mut self,
        members: usize,
        help: &(dyn Fn(usize) + Sync),
        lead: &mut dyn FnMut(),
        takes_back: bool,
    ) {
        let helpers = &self.helpers[..members - 1];
        let job = Job { help, first_panic: Mutex::new(None) };
        let posted = (&raw const job).cast_mut().cast();
        for helper in helpers {
            helper.mailbox.job.store(posted, Release);
            helper.thread.thread().unpark();
        }
        job.catching_panic(lead);
        for (member, helper) in (1..).zip(helpers).filter(|_| takes_back) {
            if helper.mailbox.job.compare_exchange(posted, null_mut(), Relaxed, Relaxed).is_ok() {
                job.catching_panic(|| help(member));
            }
        }
        for helper in helpers {
            wait_until(|| helper.mailbox.job.load(Acquire).is_null(), nap);
        }
        if let Some(panic) = job.first_panic.into_inner().unwrap_or_else(PoisonError::into_inner) {
            resume_unwind(panic);
        }
    }
}

fn serve(mailbox: &Mailbox, member: usize) {
    while !mailbox.dismissed.load(Acquire) {
        wait_until(|| !mailbox.job.load(Relaxed).is_null() || mailbox.dismissed.load(Acquire), thread::park);
        if let Ok(job) = mailbox.job.fetch_update(Acquire, Relaxed, |job| (!job.is_null()).then_some(TAKEN)) {
            // SAFETY: `Crew::dispatch` neither returns nor unwinds before the store below, and a `Job` is `Sync`.
            let job = unsafe { &*job.cast::<Job>() };
            job.catching_panic(|| (job.help)(member));
            mailbox.job.store(null_mut(), Release);
        }
    }
}

impl Drop for Crew {
    fn drop(&mut self) {
        for helper in &self.helpers {
            helper.mailbox.dismissed.store(true, Release);
            helper.thread.thread().unpark();
        }
        for helper in self.helpers.drain(..) {
            // Helpers catch their jobs' panics, so there is nothing to report.
            let _ = helper.thread.join();
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::AtomicUsize;

    use super::*;
    use crate::panel::Exchange;

    #[test]
    fn each_part_of_a_brief_job_is_done_once_whoever_comes_to_it() {
        let rounds = |count: usize| {
            let done = Vec::from_iter((0..count).map(|_| AtomicUsize::new(0)));
            for round in 1..2000 {
                share_briefly(count, &|part| _ = done[part].fetch_add(1, Relaxed));
                assert!(done.iter().all(|times| times.load(Relaxed) == round));
            }
        };
        thread::scope(|scope| [1, 3, 9].map(|count| scope.spawn(move || rounds(count))).map(drop));
    }

    #[test]
    fn work_aside_is_looked_after_until_it_ends_or_panics() {
        for panics in [false, true, false] {
            let (looks, caller) = (AtomicUsize::new(0), thread::current().id());
            let work = || {
                wait_until(|| looks.load(Relaxed) >= 3, nap);
                assert!(!panics && thread::current().id() != caller);
            };
            let run = || run_aside(&work, Duration::from_millis(1), &mut || _ = looks.fetch_add(1, Relaxed));
            assert_eq!(catch_unwind(AssertUnwindSafe(run)).is_err(), panics);
        }
    }

    #[test]
    fn a_panic_in_any_member_reaches_the_caller_and_leaves_the_crew_usable() {
        let mut crew = Crew::default();
        let members = crew.grow_to(3);
        for failing in [Some(0), Some(2), None] {
            let exchange = Exchange::new::<f64>(members, 1);
            let part = |member| {
                let seat = exchange.seat(member);
                assert_ne!(Some(member), failing);
                seat.nominate(0, member as f64, member, [1.0].into_iter());
                assert_eq!(seat.elect(0, &mut [0.0]), 2);
            };
            let outcome = catch_unwind(AssertUnwindSafe(|| crew.run(members, &part, &mut || part(0))));
            assert_eq!(outcome.is_err(), failing.is_some());
        }
    }
}
