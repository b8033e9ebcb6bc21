//! Threads that stand by to run a borrowed job within microseconds.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::Ordering::{Acquire, Release};
use std::sync::atomic::{AtomicBool, AtomicPtr};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::{self, JoinHandle};

use crossbeam::utils::CachePadded;

use super::wait::{nap, wait_until};

/// Member 0 is the caller, and member `i` is helper `i - 1`.
#[derive(Default)]
pub(super) struct Crew {
    helpers: Vec<Helper>,
}

struct Helper {
    mailbox: Arc<CachePadded<Mailbox>>,
    thread: JoinHandle<()>,
}

#[derive(Default)]
struct Mailbox {
    /// A [`Job`] that the caller keeps alive until the helper has put null back.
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
            let builder = thread::Builder::new().name(format!("tephrite-panel-{member}"));
            match builder.spawn(move || serve(&shared, member)) {
                Ok(thread) => self.helpers.push(Helper { mailbox, thread }),
                Err(_) => return member,
            }
        }
        members
    }

    /// Runs `lead` here and `help(member)` on each other member. A panic is passed on once all have finished.
    pub fn run(&mut self, members: usize, help: &(dyn Fn(usize) + Sync), lead: &mut dyn FnMut()) {
        let helpers = &self.helpers[..members - 1];
        let job = Job { help, first_panic: Mutex::new(None) };
        for helper in helpers {
            helper.mailbox.job.store((&raw const job).cast_mut().cast(), Release);
            helper.thread.thread().unpark();
        }
        job.catching_panic(lead);
        for helper in helpers {
            wait_until(|| helper.mailbox.job.load(Acquire).is_null(), nap);
        }
        if let Some(panic) = job.first_panic.into_inner().unwrap_or_else(PoisonError::into_inner) {
            resume_unwind(panic);
        }
    }
}

fn serve(mailbox: &Mailbox, member: usize) {
    loop {
        wait_until(|| !mailbox.job.load(Acquire).is_null() || mailbox.dismissed.load(Acquire), thread::park);
        // SAFETY: `Crew::run` neither returns nor unwinds before the store below, and a `Job` is `Sync`.
        let Some(job) = (unsafe { mailbox.job.load(Acquire).cast::<Job>().as_ref() }) else { return };
        job.catching_panic(|| (job.help)(member));
        mailbox.job.store(std::ptr::null_mut(), Release);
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
    use super::super::exchange::Exchange;
    use super::*;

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
