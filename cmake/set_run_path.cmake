# cmake -DFILES=A;B -P set_run_path.cmake
# The compiler and ExecuTorch's package write this computer's folders into what they link. Files
# that go to other computers must look for libraries only beside themselves.
foreach(path IN LISTS FILES)
  file(RPATH_SET FILE "${path}" NEW_RPATH "$ORIGIN")
endforeach()
