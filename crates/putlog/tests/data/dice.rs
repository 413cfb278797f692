//! Seeded chance for the property tests. `PUTLOG_TEST_ROUNDS=N` makes each run N times as long.

use rand::{Rng, SeedableRng, rngs::StdRng, seq::SliceRandom};

pub struct Dice(StdRng);

/// The number of rounds to run, where `usual` is that of a plain run.
pub fn rounds(usual: u64) -> u64 {
    usual
        * std::env::var("PUTLOG_TEST_ROUNDS").map_or(1, |times| times.parse().expect("PUTLOG_TEST_ROUNDS is a number"))
}

impl Dice {
    pub fn new(seed: u64) -> Self {
        Self(StdRng::seed_from_u64(seed))
    }

    /// From `least` to `most`, both included.
    pub fn number(&mut self, least: i64, most: i64) -> i64 {
        self.0.random_range(least..=most)
    }

    pub fn one_in(&mut self, times: i64) -> bool {
        self.number(1, times) == 1
    }

    pub fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.0.random_range(0..items.len())].clone()
    }

    /// One of the words of a text.
    pub fn word<'a>(&mut self, words: &'a str) -> &'a str {
        self.pick(&words.split_whitespace().collect::<Vec<_>>())
    }

    /// From `least` to `most` of the words of a text, each once.
    pub fn words<'a>(&mut self, least: i64, most: i64, words: &'a str) -> Vec<&'a str> {
        let mut words = self.shuffled(words.split_whitespace().collect());
        words.truncate(self.number(least, most) as usize);
        words
    }

    pub fn several<T>(&mut self, least: i64, most: i64, mut make: impl FnMut(&mut Self) -> T) -> Vec<T> {
        (0..self.number(least, most)).map(|_| make(self)).collect()
    }

    pub fn shuffled<T>(&mut self, mut items: Vec<T>) -> Vec<T> {
        items.shuffle(&mut self.0);
        items
    }
}
