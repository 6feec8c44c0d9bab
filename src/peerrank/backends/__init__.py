"""Call models, and keep their answers.

Language models are reached in three layers: `server` sends one request, `chat` adds the cache and copes with refusals,
and `judge` asks yes-or-no questions. `replies` decides whether a reply is whole. `neural` runs models on this machine,
and `ocr` runs OCR engines. `documents`, `pdf` and `pdf_forms` find and open the files that they read.
"""
