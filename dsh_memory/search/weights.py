"""How much each signal counts, the same for every store. benchmarks/recall_quality.py shows what each is worth."""

# BM25. A store mixes remarks with pages, so length is measured against a fixed one, not against the store's mean.
K1 = 0.9
LONG = 40  # in a text of so many terms, each counts half
ASIDE = 0.7  # a term in cues, actions or code, where one in the text has 1
IDF_POWER = 1.2

# The weight of a query's term, where a plain word has 1.
CHARACTER = 0.25  # a lone Han character
BROKEN_PAIR = 0.4  # two characters of which one is grammar
RELATIVE_WORD = 0.1  # "yesterday" meant another day when it was written
SPEAKER_NAME = 0.05  # people say each other's names, not their own
BACKGROUND = 0.5  # outside the question of a longer message
PREVIOUS_MESSAGE = 0.6  # what a follow-up leans on
COMPLETION = 0.8  # a word that the unfinished last word may become

# How much of a neighbouring message's term counts as a message's own.
BEFORE = 0.15
QUESTION_BEFORE = 0.45  # on top of that, when the message before asks something
TWO_BEFORE = 0.25
AFTER = 0.2
TWO_AFTER = 0.1

# Shares by which a score grows or shrinks.
NAMED_DAY = 0.7
NAMED_SPEAKER = 0.8
TELLS_WHEN = 0.1
ANSWERS_WHEN = 0.4
NOTE = 0.5
ARCHIVED = -0.3

DAY_ALONE = 0.2  # being from the named day, as a share of the rarest possible term
MEANING = 0.4  # having the query's very meaning, as a share of the best score by words
MEANING_ALONE = 1.0  # its least worth, in rarest possible terms
LINK = 0.95  # how close to the best hit a passage comes by sharing its rare terms
LINK_ALONE = 0.7  # of LINK, when it holds nothing else that was asked for
