"""Networks that give one logit for a patient's chest scan."""
