//! Questions as vectors.

use mvr_data::text::counted;
use mvr_data::{DataReader, Error, Matrix, Note, Notice, Provenance, Result, TableRole, Tokens, progress};

use crate::derive::embed::Encoded;

/// A longer list is encoded in several calls, between which progress is shown.
const QUESTIONS_PER_CALL: usize = 512;

/// The vectors of some questions, as a package would store them among its queries.
#[derive(Debug)]
pub struct Questions {
    encoded: Encoded,
    /// A note if any question was too long for the model.
    pub note: Option<Notice>,
}

impl Questions {
    /// Encodes texts for a search of `embedded`. `encode` pushes one matrix for each text that it is given.
    pub fn encode(
        embedded: &DataReader,
        texts: &[String],
        mut encode: impl FnMut(&[String], &mut Encoded) -> Result<()>,
    ) -> Result<Self> {
        refuse_empty(texts)?;
        let stored = embedded.manifest().encoding(TableRole::query())?.map(|encoding| encoding.decoded());
        let stored = stored.ok_or_else(|| Error::invalid("holds no vectors").in_file(embedded.root_path()))?;
        // Rounded as `embed` would, so that a question scores exactly as the same query does.
        let mut encoded = Encoded::for_questions(Some(stored.dtype).filter(|dtype| dtype.is_float()));
        progress::begin("encoding", "questions", Some(texts.len() as u64));
        for texts in texts.chunks(QUESTIONS_PER_CALL) {
            encoded.add_batch(texts, |encoded| encode(texts, encoded))?;
            let (found, wanted) = (encoded.matrix().dimension(), stored.dimension);
            if found != wanted {
                let message = format!("has vectors of dimension {wanted}, but the questions were given {found}");
                return Err(Error::invalid(message).in_file(embedded.root_path()));
            }
            progress::advance(texts.len() as u64)?;
        }
        let note = (encoded.cut_texts() > 0).then(|| note_cut(embedded, encoded.cut_texts()));
        Ok(Self { encoded, note })
    }

    /// Each question's vectors and tokens.
    pub fn iter(&self) -> impl Iterator<Item = (Matrix<'_>, &Tokens)> {
        self.encoded.objects()
    }
}

/// A model gives even an empty text vectors, and those would find something.
pub(crate) fn refuse_empty(texts: &[String]) -> Result<()> {
    match texts.iter().position(|text| text.trim().is_empty()) {
        Some(_) if texts.len() == 1 => Err(Error::invalid("the question is empty")),
        Some(position) => Err(Error::invalid(format!("question {} of {} is empty", position + 1, texts.len()))),
        None => Ok(()),
    }
}

fn note_cut(embedded: &DataReader, cut: usize) -> Notice {
    let settings = Provenance::of(embedded.manifest()).settings.unwrap_or_default();
    let limit = settings.get("query_length").and_then(|length| length.as_u64());
    let limit = limit.map_or("its limit".into(), |length| counted(length, "token"));
    let questions = counted(cut, "question");
    Notice::new(Note::TextsCut, format!("the model read only the start of {questions}, since it stops at {limit}"))
}
