"""XES, through pm4py or the streaming reader."""
