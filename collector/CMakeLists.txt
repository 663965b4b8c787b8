add_subdirectory(events)
add_subdirectory(store)
