//! The objects that encodings and centroids are trained on.

use crate::error::Result;

/// One object, as it is trained on and encoded.
#[derive(Debug, Clone, Copy)]
pub struct ObjectValues<'a> {
    /// The values, vector after vector.
    pub values: &'a [f64],
    /// Each vector's token ID, if the object has them.
    pub token_ids: Option<&'a [i64]>,
}

impl ObjectValues<'_> {
    /// An item for each vector, whether it has a token ID or not.
    pub(crate) fn token_id_of_each(self, dimension: usize) -> impl Iterator<Item = Option<i64>> {
        (0..self.values.len() / dimension).map(move |row| self.token_ids?.get(row).copied())
    }
}

/// Takes one object after another.
pub type VisitObject<'a> = dyn FnMut(ObjectValues<'_>) -> Result<()> + 'a;

/// The objects that an encoding is trained on.
pub trait TrainingSet {
    /// The number of values in one vector.
    fn dimension(&self) -> usize;

    /// Reads the objects once, in order. It may be called again for another pass.
    fn visit(&mut self, visit: &mut VisitObject<'_>) -> Result<()>;

    /// Called between the steps of a long training. An error, such as a cancellation, ends it.
    fn proceed(&self) -> Result<()> {
        Ok(())
    }
}
