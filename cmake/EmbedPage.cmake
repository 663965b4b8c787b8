# Run with -P. Joins page.html, page.css and page.js of FOLDER into one C++ string in OUTPUT, with the
# script's hash for the page's Content-Security-Policy.
file(READ ${FOLDER}/page.html page)
file(READ ${FOLDER}/page.css STYLE)
file(READ ${FOLDER}/page.js SCRIPT)

# The policy wants Base64, and CMake gives hexadecimal: three of its digits make two of the other's.
string(SHA256 digest "${SCRIPT}")
set(alphabet ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/)
foreach(at RANGE 0 63 3)
    string(SUBSTRING ${digest}00 ${at} 3 digits)
    foreach(part "0x${digits} / 64" "0x${digits} % 64")
        math(EXPR index "${part}")
        string(SUBSTRING ${alphabet} ${index} 1 letter)
        string(APPEND base64 ${letter})
    endforeach()
endforeach()
string(SUBSTRING ${base64} 0 43 base64)
set(SCRIPT_HASH "sha256-${base64}=")

string(CONFIGURE "${page}" page @ONLY)
file(WRITE ${OUTPUT} "#include \"analysis/render/html/page.h\"\n\n"
                     "const std::string_view slicescope::html::kPageTemplate = R\"page(${page})page\";\n")
