"""A chest CT to a graph of ten nodes: four airway landmarks, five lobes and the tumour."""
