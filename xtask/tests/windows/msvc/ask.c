__declspec(dllimport) int answer(void);

int start(void) { return answer(); }
