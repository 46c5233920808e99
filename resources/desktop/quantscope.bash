# shellcheck shell=bash
# Where it has no words to offer, bash offers files.
_quantscope() {
  local words=''
  case $3 in
    --page) words='start model tensor formats plan quality activations gradients adam watch memory benchmark results' ;;
    --theme) words='light dark' ;;
    *) [[ $2 != -* ]] || words='--page --importance --theme --screenshot --help --version' ;;
  esac
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$2")
}
complete -o default -F _quantscope quantscope
