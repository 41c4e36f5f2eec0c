"""Concordance indices.

A pair is comparable if the patient with the shorter time had the event. At equal times, an event counts
as earlier than a censoring, and two events are not comparable. A pair is concordant if the earlier
patient has the higher risk, and counts half if the risks are equal. These are the rules of R's survival.
"""

import numpy as np

_BLOCK = 256


def harrell_c(time: np.ndarray, event: np.ndarray, risk: np.ndarray) -> float:
    """NaN if no pair is comparable."""
    order = np.lexsort((~event, time))
    concordant, comparable = pair_counts(time[order], event[order], risk[order], np.ones((len(time), 1)))
    return float(ratio(concordant.sum(), comparable.sum()))


def pair_counts(
    time: np.ndarray, event: np.ndarray, risk: np.ndarray, counts: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """For each event, the concordant and the comparable later patients: two of (events, samples).

    Patients are in order of time, events first. `counts` (patients, samples) says how often each is in a sample.
    """
    events = np.flatnonzero(event)
    starts = np.searchsorted(time, time[events])
    first_later = starts + np.bincount(starts)[starts]  # Past the events that tie with it.
    comparable = counts.sum(axis=0) - counts.cumsum(axis=0)[first_later - 1]
    # Whole and half counts are exact in single precision, which is twice as fast.
    single = counts.astype(np.float32)
    concordant = np.empty_like(comparable)
    for start in range(0, len(events), _BLOCK):
        block = slice(start, start + _BLOCK)
        later = np.arange(first_later[start], len(time))
        credit = (np.sign(risk[events[block], None] - risk[later]) + 1) / 2 * (later >= first_later[block, None])
        concordant[block] = credit.astype(np.float32) @ single[first_later[start] :]
    return concordant, comparable


def ratio(above: np.ndarray, below: np.ndarray) -> np.ndarray:
    """NaN where `below` is not positive."""
    return np.divide(above, below, out=np.full(np.broadcast(above, below).shape, np.nan), where=below > 0)
