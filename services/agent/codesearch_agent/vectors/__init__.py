"""The query's vector, and its neighbours."""
