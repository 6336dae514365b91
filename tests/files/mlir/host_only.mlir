// expect: error=kernel
func.func @main() {
  return
}
