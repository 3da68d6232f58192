"""Labels, the split by case, and the stored form of prepared data."""
