//! MaxSim in half precision, computed by PyTorch.

use std::sync::Arc;

use mvr_data::Result;
use mvr_data::half::f16;
use mvr_data::half::slice::HalfBitsSliceExt;
use mvr_data::half::vec::HalfFloatVecExt;
use mvr_data_search::{DeviceLibrary, DevicePair, DeviceScorer, HalfQueries};
use numpy::{PyArray1, PyArray2, PyArrayMethods, PyReadonlyArray1};
use pyo3::prelude::*;

use crate::call::{call, call_python};
use crate::interpreter::Interpreter;

/// `mvr_data._device`, as the core calls it.
pub(crate) struct PyTorch<'a, I>(pub(crate) &'a I);

impl<I: Interpreter> DeviceLibrary for PyTorch<'_, I> {
    fn check(&self, device: &str, dimension: usize) -> Result<Option<String>> {
        let arguments = (device.to_owned(), dimension);
        self.0.run(|py| call_python(py, "_device", "check", arguments)?.extract())
    }

    fn scorer(&self, device: &str, queries: HalfQueries) -> Result<Box<dyn DeviceScorer + '_>> {
        let device = device.to_owned();
        let scorer = self.0.run(move |py| {
            let shape = [queries.values.len() / queries.dimension, queries.dimension];
            let bits = PyArray1::from_vec(py, queries.values.reinterpret_into()).reshape(shape)?;
            let (lengths, errors) = (PyArray1::from_vec(py, queries.lengths), PyArray1::from_vec(py, queries.errors));
            Ok(call_python(py, "_device", "Scorer", (device, bits, lengths, errors))?.unbind())
        })?;
        Ok(Box::new(Scorer { python: self.0, scorer: Arc::new(scorer), room: None }))
    }
}

/// A `_device.Scorer`.
struct Scorer<'a, I> {
    python: &'a I,
    scorer: Arc<Py<PyAny>>,
    /// Keeps the memory that was last lent to the core.
    room: Option<Py<PyArray2<u16>>>,
}

impl<I: Interpreter> DeviceScorer for Scorer<'_, I> {
    #[allow(unsafe_code)]
    fn room(&mut self, vectors: usize) -> Result<&mut [f16]> {
        let scorer = self.scorer.clone();
        let (room, address, length) = self.python.run(move |py| {
            let room = call(&scorer.bind(py).getattr("room")?, (vectors,))?.cast_into::<PyArray2<u16>>()?;
            let mut borrowed = room.try_readwrite()?;
            let bits = borrowed.as_slice_mut()?;
            Ok((room.unbind(), bits.as_mut_ptr().expose_provenance(), bits.len()))
        })?;
        self.room = Some(room);
        // SAFETY: this is the memory of a new array, which `self.room` keeps. Python reads it only in `start`, which
        // cannot be called while the slice is borrowed.
        let bits =
            unsafe { std::slice::from_raw_parts_mut(std::ptr::with_exposed_provenance_mut::<u16>(address), length) };
        Ok(bits.reinterpret_cast_mut())
    }

    fn start(&mut self, lengths: Vec<i64>, scales: Vec<f32>) -> Result<()> {
        let scorer = self.scorer.clone();
        self.python.run(move |py| {
            let arguments = (PyArray1::from_vec(py, lengths), PyArray1::from_vec(py, scales));
            call(&scorer.bind(py).getattr("start")?, arguments).map(drop)
        })
    }

    fn finish(&mut self, floors: Vec<f32>, depth: usize) -> Result<Vec<DevicePair>> {
        let scorer = self.scorer.clone();
        self.python.run(move |py| {
            let found = call(&scorer.bind(py).getattr("finish")?, (PyArray1::from_vec(py, floors), depth))?;
            let (queries, objects, scores): (PyReadonlyArray1<i64>, PyReadonlyArray1<i64>, PyReadonlyArray1<f32>) =
                found.extract()?;
            let columns = queries.as_slice()?.iter().zip(objects.as_slice()?).zip(scores.as_slice()?);
            Ok(columns
                .map(|((&query, &object), &score)| DevicePair { object: object as usize, query: query as usize, score })
                .collect())
        })
    }
}
