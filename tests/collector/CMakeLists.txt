slicescope_test(store events/events_test.cpp store/store_test.cpp USES slicescope_store)
