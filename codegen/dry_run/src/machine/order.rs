//! What orders two accesses to local or global memory, and when they are a race.

use super::Site;
use super::paths::{PathId, Paths};
use crate::fault::{Action, Gap, Memory};
use crate::launch::MOST_WORK_ITEMS;
use crate::values::{Taint, Value};

/// Agents from this number on are asynchronous copies.
pub const FIRST_COPY: u16 = MOST_WORK_ITEMS as u16;

#[derive(Clone, Copy)]
pub struct Access {
    /// What a write stores.
    pub value: Value,
    pub site: Site,
    pub path: PathId,
    pub time: u32,
    /// A work-item, or a copy.
    pub agent: u16,
    /// Counts the groups that have been run.
    pub group: u8,
    /// A bit for each byte of the word.
    pub bytes: u8,
    pub action: Action,
    pub is_volatile: bool,
    /// Whether all work-items have one address.
    pub is_shared: bool,
    /// Whether it writes what is there already.
    pub is_idle: bool,
    /// Of its address.
    pub taint: Taint,
}

#[derive(Clone, Copy, Default)]
struct Times {
    /// Of the last barrier that ordered this memory.
    barrier: u32,
    /// Of the last one that did not, with its site.
    weak_barrier: (u32, Site),
    fence: u32,
    access: u32,
    /// Whether work-items have waited for each other by hand, in a way that the run cannot follow.
    is_unfollowed: bool,
}

pub struct Order {
    wave_size: u16,
    pub group: u8,
    /// Goes up with each step that concerns order.
    now: u32,
    /// For local and for global memory, as the bits of a fence's flags go.
    times: [Times; 2],
    /// The event of each copy, until it has been waited for.
    pub copies: Vec<Option<i64>>,
}

impl Order {
    pub fn new(wave_size: usize) -> Self {
        Self {
            wave_size: wave_size as u16,
            group: 0,
            now: 0,
            times: Default::default(),
            copies: Vec::new(),
        }
    }

    pub fn start_group(&mut self, group: u8) {
        self.group = group;
        self.barrier(-1, 0);
    }

    /// The time of an access.
    pub fn tick(&mut self, memory: Memory) -> u32 {
        self.now += 1;
        self.times[memory as usize].access = self.now;
        self.now
    }

    pub fn last_barrier(&self, memory: Memory) -> u32 {
        self.times[memory as usize].barrier
    }

    pub fn fence(&mut self, flags: i64) {
        self.now += 1;
        let fenced = self.times.iter_mut().enumerate().filter(|(bit, _)| flags >> bit & 1 != 0);
        fenced.for_each(|(_, times)| times.fence = self.now);
    }

    /// A fence since the last access makes up for a missing flag.
    pub fn barrier(&mut self, flags: i64, site: Site) {
        self.fence(flags);
        for times in &mut self.times {
            match times.fence > times.access {
                true => times.barrier = self.now,
                false => times.weak_barrier = (self.now, site),
            }
        }
        self.times[Memory::Local as usize].is_unfollowed = false;
    }

    /// For global memory from now on, and for local memory until the next barrier.
    pub fn stop_following(&mut self) {
        self.times.iter_mut().for_each(|times| times.is_unfollowed = true);
    }

    pub fn is_followed(&self, memory: Memory) -> bool {
        !self.times[memory as usize].is_unfollowed
    }

    /// Whether an access that is made now could race with `old`.
    pub fn is_recent(&self, old: &Access, memory: Memory) -> bool {
        old.group != self.group
            || match old.agent.checked_sub(FIRST_COPY) {
                Some(copy) => self.copies[usize::from(copy)].is_some(),
                None => old.time > self.last_barrier(memory),
            }
    }

    /// `old` is recent.
    #[inline]
    pub fn race(
        &self,
        old: &Access,
        new: &Access,
        memory: Memory,
        paths: &Paths,
    ) -> Option<Gap<Site>> {
        use Action::*;
        let is_one_group = old.group == new.group;
        let clashes = match (old.action, new.action) {
            _ if old.bytes & new.bytes == 0 || is_one_group && old.agent == new.agent => false,
            (Write, Write) => old.value.is_shown_to_differ(new.value),
            (Write, Read | AtomicRead) => !old.is_idle,
            (Read | AtomicRead, Write) => !new.is_idle,
            (Write, _) | (_, Write) | (Read, AtomicUpdate) | (AtomicUpdate, Read) => true,
            _ => false,
        };
        // `if (data[i] > 0) count++` is never meant for one work-item alone.
        let is_update = || {
            old.is_shared
                && new.is_shared
                && (old.action, new.action) == (Read, Write)
                && paths.pass_one_test(old.path, new.path)
        };
        if !clashes || !(paths.go_together(old.path, new.path, is_one_group) || is_update()) {
            return None;
        }
        let times = &self.times[memory as usize];
        let is_in_step =
            old.time != new.time && (old.is_volatile || new.is_volatile || times.fence > old.time);
        let share_wave = |size: u16| is_in_step && old.agent / size == new.agent / size;
        Some(match old.agent >= FIRST_COPY {
            _ if !is_one_group => Gap::OtherGroup,
            true => Gap::NoWait,
            false if share_wave(self.wave_size) => return None,
            false if times.weak_barrier.0 > old.time => Gap::NoFence(times.weak_barrier.1),
            false if share_wave(64) => Gap::OtherWave,
            false => Gap::NoBarrier,
        })
    }
}
