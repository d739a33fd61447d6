//! A small cache, so that paging and Back repeat no work.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use mvr_data::Result;
use mvr_data::threads::locked;

const CAPACITY: usize = 32;

/// The values that were made last, by key.
pub(super) struct Recent<K, V>(Mutex<VecDeque<(K, Arc<V>)>>);

impl<K, V> Default for Recent<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: PartialEq, V> Recent<K, V> {
    pub(super) fn get(&self, wanted: &K) -> Option<Arc<V>> {
        locked(&self.0).iter().find(|(key, _)| key == wanted).map(|(_, value)| value.clone())
    }

    /// Other pages are not held up while a value is made. A failure is not kept.
    pub(super) fn get_or_make(&self, key: K, make: impl FnOnce() -> Result<V>) -> Result<Arc<V>> {
        if let Some(value) = self.get(&key) {
            return Ok(value);
        }
        let value = Arc::new(make()?);
        let mut values = locked(&self.0);
        values.push_front((key, value.clone()));
        values.truncate(CAPACITY);
        Ok(value)
    }
}
