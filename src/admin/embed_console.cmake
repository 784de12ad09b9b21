# Writes OUTPUT, a C++ file that holds every file below FOLDER. Run as `cmake -P`, so the build needs no other tool.
set(type.html "text/html; charset=utf-8")
set(type.css "text/css; charset=utf-8")
set(type.js "text/javascript; charset=utf-8")
set(type.svg "image/svg+xml")

# Hidden files and editors' backups match none of these.
file(GLOB_RECURSE names RELATIVE ${FOLDER} ${FOLDER}/[a-z]*.html ${FOLDER}/[a-z]*.css ${FOLDER}/[a-z]*.js
  ${FOLDER}/[a-z]*.svg)
set(entries "")
foreach(name IN LISTS names)
  cmake_path(GET name EXTENSION LAST_ONLY extension)
  file(SIZE ${FOLDER}/${name} size)
  file(READ ${FOLDER}/${name} digits HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" escaped "${digits}")
  string(APPEND entries "      {\"/${name}\", \"${type${extension}}\", {\"${escaped}\", ${size}}},\n")
endforeach()

file(WRITE ${OUTPUT} "#include \"admin/console.hpp\"

std::span<const semel::admin::ConsoleFile> semel::admin::console_files() {
  static constexpr ConsoleFile kFiles[]{
${entries}  };
  return kFiles;
}
")
