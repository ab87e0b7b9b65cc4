pixkiln_test(filter ONCE SOURCES test_filter.c)
