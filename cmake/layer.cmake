# add_layer(FOLDER BELOW...): a library of the folder's sources, on top of the libraries named.
function(add_layer name)
    file(GLOB sources CONFIGURE_DEPENDS ${name}/*.c)
    list(FILTER sources EXCLUDE REGEX "/main\\.c$")
    add_library(${name} STATIC ${sources})
    target_link_libraries(${name} PUBLIC ${ARGN} PRIVATE lastcall_warnings)
endfunction()
